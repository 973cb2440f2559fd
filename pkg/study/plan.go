package study

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/train"
)

// MaxCells is the most that one study may hold.
const MaxCells = 10_000_000

// A Plan numbers a study's cells: by dataset, then replicate, then method, with
// a base net before the methods that start from it. It keeps nothing per cell.
type Plan struct {
	study   *Study
	columns []column
	recipes [][]*cell.Recipe // by dataset and column
	sizes   []dataset.Sizes  // by dataset
}

// A column is one of the cells that every replicate has.
type column struct {
	method   int // in Study.Methods; -1 for a base net that only methods see
	parent   int // a column, or -1
	training train.Config
}

// A Row says where a cell belongs in the results.
type Row struct {
	Dataset, Method string
	Replicate       int // from 1

	DatasetIndex, MethodIndex int // in the study's lists; MethodIndex is -1 for a base net that has no row
}

// Plan checks that every method can run on every dataset, and numbers the cells.
func (s *Study) Plan() (*Plan, error) {
	p := &Plan{study: s, columns: s.columns()}
	if cells := float64(len(s.Datasets)) * float64(s.Replicates) * float64(len(p.columns)); cells > MaxCells {
		return nil, fmt.Errorf("%s: the study has %.0f cells, and the limit is %d", cmp.Or(s.file, s.Name), cells, MaxCells)
	}
	var errs []error
	for i := range s.Datasets {
		if err := p.add(&s.Datasets[i]); err != nil {
			errs = append(errs, err)
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return p, nil
}

func (s *Study) columns() []column {
	var columns []column
	for i, m := range s.Methods {
		if m.Use == Control {
			columns = append(columns, column{i, -1, valueOr(m.Training, s.Training)})
		}
	}
	for i, m := range s.Methods {
		if m.Use == Control {
			continue
		}
		c := column{i, -1, valueOr(m.Training, s.Training)}
		if entry, _ := prune.Lookup(m.Use); !entry.Fresh {
			c.parent = slices.IndexFunc(columns, func(base column) bool {
				return (base.method < 0 || s.Methods[base.method].Use == Control) && reflect.DeepEqual(base.training, c.training)
			})
			if c.parent < 0 {
				c.parent, columns = len(columns), append(columns, column{-1, -1, c.training})
			}
		}
		columns = append(columns, c)
	}
	return columns
}

// add plans one dataset.
func (p *Plan) add(d *Dataset) error {
	s := p.study
	shared, sizes, err := s.recipe(d)
	if err != nil {
		return s.errorAt(d.node, fmt.Errorf("%s: %w", d.Name, err))
	}
	task := d.Facts().Task
	var recipes []*cell.Recipe
	var errs []error
	for _, c := range p.columns {
		r, node := shared, d.node
		r.Training = c.training
		if c.method >= 0 {
			m := &s.Methods[c.method]
			r.Method, node = s.cellMethod(m), cmp.Or(m.node, node)
			if err := cmp.Or(r.Check(task, sizes), m.checkCode()); err != nil {
				errs = append(errs, s.errorAt(node, fmt.Errorf("%s on %s: %w", m.Name, d.Name, err)))
				if c.method == 0 {
					break // what is wrong with the control would be said again for each method
				}
			}
		}
		errs, recipes = append(errs, r.Seal()), append(recipes, &r)
	}
	p.recipes, p.sizes = append(p.recipes, recipes), append(p.sizes, sizes)
	return errors.Join(errs...)
}

// recipe returns what all of a dataset's cells share.
func (s *Study) recipe(d *Dataset) (r cell.Recipe, sizes dataset.Sizes, err error) {
	facts := d.Facts()
	r.Data = cell.Data{Generator: d.Generate, Rows: facts.Rows, Split: s.SplitOf(d), Scaling: s.Scaling, Seed: cell.Seed(s.Seed, d.Name)}
	if d.From != "" && (d.Data == nil || d.Data.Model == "") {
		return r, sizes, errors.New("its model has not been read: from needs a data file, and a study submitted with `poda run`")
	}
	if d.Generate == nil {
		if d.Data == nil {
			return r, sizes, errors.New("its data has not been read: a coordinator opens no files, so submit this study with `poda run --join`")
		}
		r.Data.Table = d.Data.Table
	}
	if sizes, err = r.Data.Split.Check(facts); err != nil {
		return r, sizes, err
	}
	if sizes.Test == 0 {
		return r, sizes, errors.New("the split leaves no test rows to compare the methods on; set split.test above 0, or give a test file")
	}
	network := s.Network
	network.Hidden = valueOr(d.Hidden, network.Hidden)
	if r.Network = network.resolve(facts); d.Data != nil {
		r.Network.From = d.Data.Model
	}
	return r, sizes, nil
}

func (s *Study) cellMethod(m *Method) *cell.Method {
	if m.Use == Control {
		return nil
	}
	return &cell.Method{
		Use: m.Use, Options: m.Options, Needs: m.Code,
		Retraining: valueOr(m.Retraining, s.Retraining),
		Select:     valueOr(m.Select, s.Select),
		Schedule:   valueOr(m.Schedule, s.Schedule),
		KeepSteps:  s.KeepSteps,
	}
}

// checkCode reports the user's own code when it has not been pinned by its fingerprint.
func (m *Method) checkCode() error {
	_, err := cell.Code(m.Use, m.Options, []string{m.Code})
	return err
}

// Len returns the number of cells.
func (p *Plan) Len() int { return len(p.recipes) * p.study.Replicates * len(p.columns) }

// Width returns the number of cells in one replicate of one dataset. They are adjacent.
func (p *Plan) Width() int { return len(p.columns) }

func (p *Plan) locate(i int) (data, replicate, column int) {
	block := i / len(p.columns)
	return block / p.study.Replicates, block % p.study.Replicates, i % len(p.columns)
}

// Spec returns cell i.
func (p *Plan) Spec(i int) cell.Spec {
	data, replicate, column := p.locate(i)
	return cell.Spec{Recipe: p.recipes[data][column], Replicate: replicate}
}

// Key returns the identity of cell i. Entries that differ only in name share their keys.
func (p *Plan) Key(i int) cell.Key { return p.Spec(i).Key() }

// Parent returns the earlier cell whose net cell i starts from, or -1.
func (p *Plan) Parent(i int) int {
	column := i % len(p.columns)
	if parent := p.columns[column].parent; parent >= 0 {
		return i - column + parent
	}
	return -1
}

// Row returns the place of cell i in the results.
func (p *Plan) Row(i int) Row {
	data, replicate, column := p.locate(i)
	row := Row{p.study.Datasets[data].Name, "(base net)", replicate + 1, data, p.columns[column].method}
	if row.MethodIndex >= 0 {
		row.Method = p.study.Methods[row.MethodIndex].Name
	}
	return row
}

// Control returns the recipe of a dataset's control, and how many rows its parts have.
func (p *Plan) Control(data int) (*cell.Recipe, dataset.Sizes) {
	return p.recipes[data][0], p.sizes[data]
}

// Tables returns the SHA-256 of each blob that the cells read.
func (p *Plan) Tables() []string {
	var hashes []string
	for _, recipes := range p.recipes {
		for _, hash := range []string{recipes[0].Data.Table, recipes[0].Network.From} {
			if hash != "" && !slices.Contains(hashes, hash) {
				hashes = append(hashes, hash)
			}
		}
	}
	return hashes
}
