package blob

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// The SHA-256 of "abc", from FIPS 180.
const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func open(t *testing.T) *Store {
	s, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWrite(t *testing.T) {
	s, cut := open(t), errors.New("cut")
	for _, step := range []struct {
		offset int64
		data   io.Reader
		err    error
		size   int64
		whole  bool
	}{
		{0, io.MultiReader(strings.NewReader("x"), iotest.ErrReader(cut)), cut, 1, false},
		{1, strings.NewReader("bc"), ErrMismatch, 0, false},
		{0, io.MultiReader(strings.NewReader("ab"), iotest.ErrReader(cut)), cut, 2, false},
		{1, strings.NewReader("bc"), ErrOffset, 2, false},
		{2, strings.NewReader("c"), nil, 3, true},
		{0, strings.NewReader("abd"), ErrMismatch, 3, true},
	} {
		err := s.Write(t.Context(), abc, step.offset, step.data)
		if size, whole, _ := s.Stat(abc); !errors.Is(err, step.err) || size != step.size || whole != step.whole {
			t.Fatalf("%+v: got %v, %d bytes, whole %v", step, err, size, whole)
		}
	}
	if err := s.Verify(abc); err != nil {
		t.Error(err)
	}
}

func TestNamesAreOnlyHashes(t *testing.T) {
	s := open(t)
	for _, name := range []string{"", "abc", strings.ToUpper(abc), abc[:30] + "/../" + abc[34:], abc + "0"} {
		if _, err := s.Open(name); !errors.Is(err, ErrName) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestOnlyOldFilesAreSwept(t *testing.T) {
	s := open(t)
	var hashes []string
	for _, text := range []string{"old", "asked about", "new"} {
		hash, err := s.Put([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		hashes = append(hashes, hash)
	}
	part, longAgo := filepath.Join(s.dir, abc+partSuffix), time.Now().Add(-2*recent)
	err := os.WriteFile(part, nil, 0o600)
	for _, path := range []string{part, filepath.Join(s.dir, hashes[0]), filepath.Join(s.dir, hashes[1])} {
		err = errors.Join(err, os.Chtimes(path, longAgo, longAgo))
	}
	_, _, asking := s.Stat(hashes[1])
	freed, removing := s.Remove(hashes, true)
	left, listing := s.List()
	if err := errors.Join(err, asking, removing, listing); err != nil {
		t.Fatal(err)
	}
	if files, _ := os.ReadDir(s.dir); freed != 3 || len(files) != 2 || !slices.Equal(left, slices.Sorted(slices.Values(hashes[1:]))) {
		t.Errorf("freed %d bytes, and left %v", freed, files)
	}
}
