package study

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/keys"
	"github.com/poda-mlp/poda/pkg/model"
)

//go:embed builtin/*.yaml
var builtins embed.FS

// Builtins returns the names of the built-in studies.
func Builtins() []string {
	files, _ := fs.Glob(builtins, "builtin/*") // the pattern is valid
	for i, file := range files {
		files[i] = stem(file)
	}
	slices.Sort(files)
	return files
}

// Builtin returns the text of a built-in study. Its first line is a comment that describes it.
func Builtin(name string) ([]byte, error) {
	name, err := keys.Match("built-in study", name, Builtins())
	if err != nil {
		return nil, err
	}
	return builtins.ReadFile("builtin/" + name + ".yaml")
}

// An Env is what reading a study needs of the machine that it is on.
type Env struct {
	Sources dataset.Sources // of UCI sets
	Offers  []string        // the user's own code, as cell.Offers names it
}

// Load parses a study file, or the built-in study of that name, and reads its data.
func Load(ctx context.Context, name string, env Env) (*Study, error) {
	text, err := readFile(name)
	if err != nil && filepath.Base(name) == name && filepath.Ext(name) == "" {
		var unknown error
		if text, unknown = Builtin(name); unknown != nil {
			return nil, fmt.Errorf("%w, and: %w", err, unknown)
		}
		name, err = strings.ToLower(name), nil
	}
	if err != nil {
		return nil, err
	}
	s, err := Parse(name, text)
	if err != nil {
		return nil, err
	}
	return s, s.Read(ctx, filepath.Dir(name), env)
}

// readFile reads no more than Parse needs to refuse a file that is too long.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxBytes+1))
}

// Read reads the study's data, whose paths are relative to dir, and pins it and
// the user's own code by their hashes. The study can then be planned anywhere.
func (s *Study) Read(ctx context.Context, dir string, env Env) error {
	var errs []error
	for i := range s.Datasets {
		if d := &s.Datasets[i]; d.Generate == nil {
			if err := s.read(ctx, d, dir, env); err != nil {
				errs = append(errs, s.errorAt(d.node, err))
			}
		}
	}
	for i := range s.Methods {
		m := &s.Methods[i]
		code, err := cell.Code(m.Use, m.Options, env.Offers)
		if m.Code = code; err != nil {
			errs = append(errs, s.errorAt(m.node, err))
		}
	}
	return errors.Join(errs...)
}

func (s *Study) read(ctx context.Context, d *Dataset, dir string, env Env) (err error) {
	var table *dataset.Table
	d.rewritePaths(func(path string) string { return join(dir, path) })
	defer d.rewritePaths(absolute)
	if d.UCI != "" {
		table, err = dataset.ReadUCI(ctx, d.UCI, d.Options, env.Sources)
	} else {
		table, err = dataset.Read(d.Options, cmp.Or(d.File, d.Train), d.Test)
	}
	if err != nil {
		return err
	}
	facts := table.Facts()
	if d.Data != nil && !slices.Equal(d.Data.Checksums, facts.Checksums) {
		return fmt.Errorf("the files of %s are not those whose checksums this study records; delete its key data to use them as they are now", d.Name)
	}
	// Groups and file order can make a split impossible in ways that the facts do not show.
	parts, err := table.Prepare(s.SplitOf(d), s.Scaling, 0, cell.Seed(s.Seed, d.Name))
	if err != nil {
		return fmt.Errorf("%s: %w", d.Name, err)
	}
	hash, err := s.Attach(table)
	d.Data = &Pin{Table: hash, Facts: facts}
	if err != nil || d.From == "" {
		return err
	}
	m, err := model.Load(d.From)
	if err != nil {
		return err
	}
	return s.StartFrom(d, m, parts.Encoder)
}

// StartFrom makes a model the base net of a dataset that has been read, and that e encodes.
func (s *Study) StartFrom(d *Dataset, m *model.Model, e *dataset.Encoder) error {
	if _, err := m.NetFor(e); err != nil {
		return fmt.Errorf("%s: %w", d.Name, err)
	}
	text, err := m.Encode()
	if err != nil {
		return err
	}
	d.Hidden = new(Widths(m.Net.Sizes[1:m.Net.Layers()]...))
	d.Data.Model, err = s.Attach(blob(text))
	return err
}

// A blob can be written any number of times.
type blob []byte

func (b blob) WriteTo(w io.Writer) (int64, error) { return bytes.NewReader(b).WriteTo(w) }

// Attach adds a blob to those that workers get, and returns its SHA-256.
func (s *Study) Attach(blob io.WriterTo) (string, error) {
	h := sha256.New()
	if _, err := blob.WriteTo(h); err != nil {
		return "", err
	}
	if s.tables == nil {
		s.tables = map[string]io.WriterTo{}
	}
	hash := hex.EncodeToString(h.Sum(nil))
	s.tables[hash] = blob
	return hash, nil
}

// RelativeTo returns the study as it is written in the folder dir: with paths
// that lead from there to the data.
func (s *Study) RelativeTo(dir string) *Study {
	moved := *s
	moved.Datasets = slices.Clone(s.Datasets)
	for i := range moved.Datasets {
		moved.Datasets[i].rewritePaths(func(path string) string {
			if relative, err := filepath.Rel(absolute(dir), path); err == nil {
				return filepath.ToSlash(relative)
			}
			return path
		})
	}
	return &moved
}

func (d *Dataset) rewritePaths(rewrite func(string) string) {
	for _, path := range []*string{&d.File, &d.Train, &d.Test, &d.From} {
		if *path != "" {
			*path = rewrite(*path)
		}
	}
}

func join(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
