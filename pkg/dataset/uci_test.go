package dataset

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
)

func TestDownload(t *testing.T) {
	const content = "1,a\n2,b\n"
	file := uciFile{"folder/tiny.data", fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1); r.URL.Path {
		case "/good/folder/tiny.data":
			_, _ = io.WriteString(w, content)
		case "/changed/folder/tiny.data":
			_, _ = io.WriteString(w, "<html>Please sign in</html>")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	s := Sources{DataDir: t.TempDir(), CacheDir: t.TempDir()}
	cached, given := filepath.Join(s.CacheDir, "uci", "tiny", "tiny.data"), filepath.Join(s.DataDir, "uci", "tiny", "tiny.data")
	find := func(folder string) (string, error) {
		s.Address = server.URL + folder
		return s.find(t.Context(), "tiny", file)
	}
	expect := func(when, want string, wantRequests int32) {
		t.Helper()
		requests.Store(0)
		path, err := find("/good")
		if got, _ := os.ReadFile(path); err != nil || path != want || string(got) != content || requests.Load() != wantRequests {
			t.Fatalf("%s: %s holds %q after %d requests: %v", when, path, got, requests.Load(), err)
		}
	}
	put := func(path, text string) {
		t.Helper()
		if err := saveWhole(path, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}

	_, err := find("/gone")
	wantError(t, err, "404", "Save "+server.URL+"/gone/folder/tiny.data as "+cached)
	_, err = find("/changed")
	wantError(t, err, "is not UCI's file")
	if _, err := os.Stat(cached); err == nil {
		t.Fatal("a bad download was cached")
	}
	expect("at first", cached, 1)
	expect("from the cache", cached, 0)
	put(cached, "1,a\n")
	expect("with a damaged cache", cached, 1)
	put(given, content)
	expect("from the user's folder", given, 0)
	put(given, "1,a\r\n2,b\r\n")
	_, err = find("/good")
	wantError(t, err, given+" is not UCI's file")

	server.Close()
	_, err = ReadUCI(t.Context(), "thyroid", Options{}, s)
	wantError(t, err, "thyroid-disease/ann-train.data as "+filepath.Join(s.CacheDir, "uci", "thyroid", "ann-train.data"), "PODA_DATA")
	_, err = ReadUCI(t.Context(), "tyroid", Options{}, s)
	wantError(t, err, "semeion, thyroid, wine")
}
