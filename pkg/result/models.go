package result

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/poda-mlp/poda/pkg/model"
	"github.com/poda-mlp/poda/pkg/study"
)

const (
	maxLooseModels = 2000   // in a study; past this they go into zip files
	packedModels   = 20_000 // in one zip file, whose index is held in memory
)

// A shelf stores a study's models as DATASET/METHOD-REPLICATE.json, loose or in
// DATASET/replicates-FIRST-LAST.zip.
type shelf struct {
	dir        string
	methods    []string // as file names
	replicates int
	perPack    int // replicates; 0 for loose files

	data, first int // the dataset and replicate at which the folder or pack now open begins
	folder      string
	file        *os.File
	pack        *zip.Writer
}

func newShelf(dir string, t *Table) *shelf {
	s := &shelf{dir: dir, replicates: t.Study.Replicates, data: -1}
	for _, m := range t.Study.Methods {
		s.methods = append(s.methods, FileName(m.Name))
	}
	if len(t.cells) > maxLooseModels {
		s.perPack = packedModels / len(s.methods)
	}
	return s
}

func (s *shelf) put(row study.Row, m *model.Model) error {
	text, err := m.Encode()
	if err != nil {
		return fmt.Errorf("%s, %s, replicate %d: %w", row.Dataset, row.Method, row.Replicate, err)
	}
	if err := s.moveTo(row); err != nil {
		return err
	}
	name := s.methods[row.MethodIndex] + "-" + strconv.Itoa(row.Replicate) + ".json"
	if s.pack == nil {
		return os.WriteFile(filepath.Join(s.folder, name), text, 0o666)
	}
	w, err := s.pack.CreateHeader(&zip.FileHeader{Name: name}) // stored and undated: quick, and the same bytes every time
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// moveTo opens the folder and pack that a row belongs in.
func (s *shelf) moveTo(row study.Row) (err error) {
	first := 1
	if s.perPack > 0 {
		first = row.Replicate - (row.Replicate-1)%s.perPack
	}
	if s.data == row.DatasetIndex && s.first == first {
		return nil
	}
	s.data, s.first, s.folder = row.DatasetIndex, first, filepath.Join(s.dir, FileName(row.Dataset))
	if err := errors.Join(s.close(), os.MkdirAll(s.folder, 0o777)); err != nil || s.perPack == 0 {
		return err
	}
	name := fmt.Sprintf("replicates-%d-%d.zip", first, min(first+s.perPack-1, s.replicates))
	if s.file, err = os.Create(filepath.Join(s.folder, name)); err == nil {
		s.pack = zip.NewWriter(s.file)
	}
	return err
}

func (s *shelf) close() error {
	if s.pack == nil {
		return nil
	}
	defer func() { s.pack = nil }()
	return errors.Join(s.pack.Close(), s.file.Close())
}

// A porter takes models to a shelf on another core, a load at a time and in order.
// Encoding them takes as long as all the rest of writing the results.
type porter struct {
	shelf    *shelf
	carrying errgroup.Group
	load     []parcel
	weights  int // in load
}

type parcel struct {
	row   study.Row
	model *model.Model
}

// A load is full at either size.
const (
	loadModels  = 256
	loadWeights = 1 << 16
)

func (p *porter) put(row study.Row, m *model.Model) error {
	p.load, p.weights = append(p.load, parcel{row, m}), p.weights+len(m.Net.W)
	if len(p.load) < loadModels && p.weights < loadWeights {
		return nil
	}
	return p.carry()
}

func (p *porter) carry() error {
	if err := p.carrying.Wait(); err != nil {
		return err
	}
	load := p.load
	p.load, p.weights = nil, 0
	p.carrying.Go(func() error {
		for _, each := range load {
			if err := p.shelf.put(each.row, each.model); err != nil {
				return err
			}
		}
		return nil
	})
	return nil
}

func (p *porter) close() error {
	return cmp.Or(p.carry(), p.carrying.Wait(), p.shelf.close())
}
