package result

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func writeFiles(dir string, names ...string) error {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(name), 0o666)); err != nil {
			return err
		}
	}
	return nil
}

func publish(t *testing.T, dir string, names ...string) {
	t.Helper()
	f, err := OpenFolder(dir, "a")
	if err == nil {
		err = f.Publish(func(dir string) error { return writeFiles(dir, names...) })
	}
	if err != nil {
		t.Fatal(err)
	}
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	got, err := listFiles(dir, false)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestPublishReplacesWhatItWrote(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "a")
	publish(t, dir, "cells.csv", "models/x/1.json")
	if err := writeFiles(dir, "store/db", ".DS_Store"); err != nil {
		t.Fatal(err)
	}
	publish(t, dir, "cells.csv", "models/y/1.json")
	wantFiles(t, dir, "cells.csv", "models/y/1.json", "poda.json", "store/db")

	f, err := OpenFolder(dir, "a")
	if err != nil {
		t.Fatal(err)
	}
	if err := f.Publish(func(dir string) error { return errors.Join(writeFiles(dir, "other"), errors.New("disk full")) }); err == nil {
		t.Error("a failed write was published")
	}
	wantFiles(t, dir, "cells.csv", "models/y/1.json", "poda.json", "store/db")
}

func TestPublishersTakeTurns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a")
	var publishers sync.WaitGroup
	for _, name := range []string{"w", "x", "y", "z"} {
		publishers.Go(func() {
			f, err := OpenFolder(dir, "a")
			if err == nil {
				err = f.Publish(func(dir string) error { return writeFiles(dir, name+"/1", name+"/2") })
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	publishers.Wait()
	f, err := CheckFolder(dir, "a")
	if err != nil {
		t.Fatal(err)
	}
	last := filepath.Dir(f.manifest.Files[0])
	wantFiles(t, dir, slices.Sorted(slices.Values([]string{last + "/1", last + "/2", "poda.json"}))...)
}

func TestOthersFoldersAreRefusedUntouched(t *testing.T) {
	for _, c := range []struct {
		ours             bool
		file, name, want string
	}{
		{false, "cells.csv", "a", "holds cells.csv, which is not poda's"},
		{false, "store/db", "a", "holds store/db, which is not poda's"},
		{false, "poda.json", "a", "poda.json: invalid character"},
		{true, "models/mine.json", "a", "holds models/mine.json, which is not poda's"},
		{true, ".DS_Store", "b", `holds the results of "a", not of "b"`},
	} {
		dir := t.TempDir()
		if c.ours {
			publish(t, dir, "cells.csv")
		}
		if err := writeFiles(dir, c.file); err != nil {
			t.Fatal(err)
		}
		before, _ := listFiles(dir, false)
		if _, err := OpenFolder(dir, c.name); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.file, err, c.want)
		}
		wantFiles(t, dir, before...)
	}
}

func TestFilesThatComeDuringARunAreKept(t *testing.T) {
	dir := t.TempDir()
	f, err := OpenFolder(dir, "a")
	if err := errors.Join(err, writeFiles(dir, "study.yaml", ".staging/mine")); err != nil {
		t.Fatal(err)
	}
	err = f.Publish(func(dir string) error { return os.WriteFile(filepath.Join(dir, "study.yaml"), nil, 0o666) })
	if err == nil || !strings.Contains(err.Error(), "holds study.yaml, which is not poda's") {
		t.Errorf("got %v", err)
	}
	for _, name := range []string{"study.yaml", ".staging/mine"} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); string(text) != name {
			t.Errorf("%s holds %q: %v", name, text, err)
		}
	}
}

func TestNewerFolderIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, manifestName), []byte(`{"format": 2, "name": "a"}`), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := OpenFolder(dir, "a"); err == nil || !strings.Contains(err.Error(), "newer poda") {
		t.Errorf("got %v", err)
	}
}

func TestFileName(t *testing.T) {
	for name, want := range map[string]string{
		"gaussian-1": "gaussian-1", "Avaliação 2.b": "Avaliação 2.b", "../x": "%2E.%2Fx", "50%_a&b": "50%25_a%26b",
		"<script>": "%3Cscript%3E", "NUL": "%4EUL", "a.": "a%2E", "-rf": "%2Drf",
	} {
		if got := FileName(name); got != want {
			t.Errorf("FileName(%q) = %q, want %q", name, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		prefix := rapid.StringN(1, 150, -1).Draw(t, "prefix")
		a, b := FileName(prefix+rapid.String().Draw(t, "a")+"a"), FileName(prefix+"b")
		if a == b || len(a) > 130 || !filepath.IsLocal(a) || strings.ContainsAny(a, `/\:*?"<>|`) || a[0] == '.' {
			t.Fatalf("%q and %q", a, b)
		}
	})
}
