package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	uciAddress      = "https://archive.ics.uci.edu/ml/machine-learning-databases"
	maxDownload     = 16 << 20 // the largest file is under 3 MB
	downloadTimeout = 2 * time.Minute
)

// Sources are where ReadUCI looks, in this order. An empty folder is passed over.
type Sources struct {
	DataDir  string // holds uci/NAME/FILE; never written to
	CacheDir string // laid out the same; downloads go here, and without it there are none
	Address  string // a mirror of the UCI repository's machine-learning-databases folder; "" is the repository
}

// UCINames lists the data sets that ReadUCI knows.
func UCINames() []string {
	names := make([]string, len(uciSets))
	for i, set := range uciSets {
		names[i] = set.name
	}
	return names
}

// ReadUCI reads a data set of the UCI Machine Learning Repository, checked by SHA-256.
// The user's options add to the set's own; a label of the user's replaces the usual one.
func ReadUCI(ctx context.Context, name string, o Options, s Sources) (*Table, error) {
	at := slices.Index(UCINames(), strings.ToLower(name))
	if at < 0 {
		return nil, fmt.Errorf("there is no UCI data set %q; there are %s", name, strings.Join(UCINames(), ", "))
	}
	set := uciSets[at]
	var paths [2]string
	for i, file := range set.files {
		var err error
		if paths[i], err = s.find(ctx, set.name, file); err != nil {
			return nil, err
		}
	}
	if len(o.Label) == 0 {
		o.Label, o.Task = set.options.Label, cmp.Or(o.Task, set.options.Task, Classification)
	}
	for _, column := range set.options.Drop {
		if !slices.Contains(o.Keep, column) && !slices.Contains(o.Label, column) {
			o.Drop = append(slices.Clip(o.Drop), column)
		}
	}
	o.Categorical = slices.Concat(o.Categorical, set.options.Categorical)
	t, err := Read(o, paths[0], paths[1])
	if err != nil {
		return nil, err
	}
	t.facts.Credit = set.credit + "; UCI Machine Learning Repository, CC BY 4.0"
	if set.note != "" {
		t.facts.Notes = append(t.facts.Notes, set.note)
	}
	return t, nil
}

// find returns the path of a sound copy of the file, and downloads one if it must.
func (s Sources) find(ctx context.Context, set string, file uciFile) (string, error) {
	local := filepath.Join("uci", set, path.Base(file.path))
	given, cached := filepath.Join(s.DataDir, local), filepath.Join(s.CacheDir, local)
	if s.DataDir != "" {
		if content, err := os.ReadFile(given); err == nil {
			return given, file.verify(given, content)
		} else if !errors.Is(err, os.ErrNotExist) {
			return "", err
		}
	}
	url := cmp.Or(s.Address, uciAddress) + "/" + file.path
	if s.CacheDir == "" {
		return "", fmt.Errorf("there is no cache folder to download into: save %s as %s under the folder that PODA_DATA names", url, local)
	}
	if content, err := os.ReadFile(cached); err == nil && file.verify(cached, content) == nil {
		return cached, nil
	}
	content, err := download(ctx, url)
	if err == nil {
		err = file.verify("the download", content)
	}
	if err == nil {
		err = saveWhole(cached, content)
	}
	if err != nil {
		return "", fmt.Errorf("cannot fetch UCI's %s: %w\nSave %s as %s, or as %s under the folder that PODA_DATA names", set, err, url, cached, local)
	}
	return cached, nil
}

func (f uciFile) verify(name string, content []byte) error {
	if sum := fmt.Sprintf("%x", sha256.Sum256(content)); sum != f.sha256 {
		return fmt.Errorf("%s is not UCI's file: its SHA-256 is %s, not %s", name, sum, f.sha256)
	}
	return nil
}

func download(ctx context.Context, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxDownload))
}

// saveWhole writes through a rename, so that another process never reads half a file.
func saveWhole(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(name), "download-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), name)
}
