package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// FolderFormat is the version of a results folder's layout.
const FolderFormat = 1

const (
	manifestName = "poda.json"
	storeName    = "store"
	stagingName  = ".poda-staging"
	lockName     = ".lock"
)

// A Folder holds one study's results. Poda changes only the files that its manifest lists.
type Folder struct {
	Dir      string
	manifest manifest
}

type manifest struct {
	Format int      `json:"format"`
	Name   string   `json:"name"`
	Files  []string `json:"files"`
}

// CheckFolder reports why the named study's results cannot go into dir. It changes nothing.
func CheckFolder(dir, name string) (*Folder, error) {
	f := &Folder{Dir: dir, manifest: manifest{Format: FolderFormat, Name: name}}
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, and results need a folder", dir)
	}
	path := filepath.Join(dir, manifestName)
	text, err := os.ReadFile(path)
	claimed := err == nil
	if claimed {
		f.manifest = manifest{}
		err = json.Unmarshal(text, &f.manifest)
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", path, err)
	case f.manifest.Format > FolderFormat:
		return nil, fmt.Errorf("%s has format %d, of a newer poda; this one reads format %d", dir, f.manifest.Format, FolderFormat)
	case f.manifest.Name != name:
		return nil, fmt.Errorf("%s holds the results of %q, not of %q; choose another folder with --out", dir, f.manifest.Name, name)
	}
	files, err := listFiles(dir, claimed)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if _, ours := slices.BinarySearch(f.manifest.Files, file); !ours {
			return nil, fmt.Errorf("%s holds %s, which is not poda's; move it, or choose another folder with --out", dir, file)
		}
	}
	f.manifest.Files = files // so nothing outside the folder is ever removed, whatever the manifest said
	return f, nil
}

// OpenFolder is CheckFolder, and then makes the folder the study's.
func OpenFolder(dir, name string) (*Folder, error) {
	if _, err := CheckFolder(dir, name); err != nil {
		if _, absent := os.Stat(filepath.Join(dir, lockName)); absent != nil {
			return nil, err // otherwise another poda may have been half-way through a change
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	defer lock(dir)()
	f, err := CheckFolder(dir, name)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(dir, manifestName)); err == nil {
		return f, nil
	}
	return f, f.record(nil)
}

// lock waits until no other poda is changing a folder's files. Where the file system has no
// locks it does not wait, as results are often fetched onto such shared storage.
func lock(dir string) (unlock func()) {
	unlock, err := lockedfile.MutexAt(filepath.Join(dir, lockName)).Lock()
	if err != nil {
		return func() {}
	}
	return unlock
}

// listFiles returns a folder's files, sorted, but for those that desktops and editors
// leave behind and, if poda has claimed the folder, its manifest and store.
func listFiles(dir string, claimed bool) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		name := entry.Name()
		litter := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "Thumbs.db" || name == "desktop.ini"
		skip := litter || claimed && (path == manifestName || path == storeName)
		if skip && entry.IsDir() {
			return fs.SkipDir
		}
		if !skip && !entry.IsDir() {
			files = append(files, path)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	slices.Sort(files)
	return files, nil
}

// Store returns the folder in which a local run's coordinator keeps every recorded cell.
func (f *Folder) Store() string { return filepath.Join(f.Dir, storeName) }

// Publish replaces the folder's files with those that write makes in a new, empty
// folder. If write fails or the process dies, every file is whole, old or new.
func (f *Folder) Publish(write func(dir string) error) error {
	defer lock(f.Dir)()
	if now, err := CheckFolder(f.Dir, f.manifest.Name); err == nil { // another poda may have published since
		f.manifest = now.manifest
	}
	staging := filepath.Join(f.Dir, stagingName)
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o777)); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := write(staging); err != nil {
		return err
	}
	fresh, err := listFiles(staging, false)
	if err != nil {
		return err
	}
	if err := f.checkVacant(fresh); err != nil {
		return err
	}
	stale := slices.DeleteFunc(slices.Clone(f.manifest.Files), func(file string) bool {
		_, kept := slices.BinarySearch(fresh, file)
		return kept
	})
	if err := f.record(slices.Concat(fresh, stale)); err != nil {
		return err
	}
	for _, file := range stale { // first, as a new name may differ from an old one only in case
		path := filepath.Join(f.Dir, file)
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = os.Remove(filepath.Dir(path)) // only if it is empty now
	}
	for _, file := range fresh {
		path := filepath.Join(f.Dir, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.Rename(filepath.Join(staging, file), path)); err != nil {
			return err
		}
	}
	if len(stale) == 0 {
		return nil
	}
	return f.record(fresh)
}

// checkVacant reports a file that has been put, since the folder was opened, where one of these will go.
func (f *Folder) checkVacant(files []string) error {
	for _, file := range files {
		_, ours := slices.BinarySearch(f.manifest.Files, file)
		if _, err := os.Lstat(filepath.Join(f.Dir, file)); err == nil && !ours && !f.listsInOtherCase(file) {
			return fmt.Errorf("%s holds %s, which is not poda's; move it, and the same command writes the results", f.Dir, file)
		}
	}
	return nil
}

// listsInOtherCase reports whether a path leads to a listed file, as it may where letter case is ignored.
func (f *Folder) listsInOtherCase(file string) bool {
	return slices.ContainsFunc(f.manifest.Files, func(listed string) bool { return strings.EqualFold(listed, file) })
}

// record durably replaces the manifest.
func (f *Folder) record(files []string) error {
	f.manifest.Files = slices.Sorted(slices.Values(files))
	text, err := json.MarshalIndent(f.manifest, "", " ")
	if err != nil {
		return err
	}
	temp, err := os.Create(filepath.Join(f.Dir, "."+manifestName))
	if err != nil {
		return err
	}
	_, err = temp.Write(append(text, '\n'))
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), filepath.Join(f.Dir, manifestName))
}
