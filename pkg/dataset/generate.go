package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
)

const (
	xorName       = "xor"
	mixtureName   = "mixture"
	generatedRows = 3000
	// maxCovariances bounds Gaussians × dimensions², as each keeps a square factor.
	maxCovariances = 4_000_000
)

// A Generator makes rows from a seed: a named problem, or the user's own mixture of Gaussians.
type Generator struct {
	Name    string      `json:"name,omitempty"    doc:"the problem" enum:"gaussian-1,gaussian-2,gaussian-3,gaussian-4,gaussian-5,xor,mixture"`
	Rows    int         `json:"rows,omitempty"    doc:"rows to draw for each replicate (3000 if not given)" min:"0"`
	Outputs int         `json:"outputs,omitempty" doc:"for xor: one output (if not given), or one for each of its two classes" min:"0" max:"2"`
	Mixture []Component `json:"mixture,omitempty" doc:"the Gaussians of a mixture of your own"`
}

// A Component is one Gaussian of a mixture.
type Component struct {
	Mean       []float64   `json:"mean"                 doc:"its centre"`
	Covariance [][]float64 `json:"covariance,omitempty" doc:"its covariance by rows, or one variance for all axes (1 if not given)"`
	Class      string      `json:"class,omitempty"      doc:"its class, which others may share (its number in the list if not given)"`
	Weight     float64     `json:"weight,omitempty"     doc:"its share of the rows, relative to the others (1 if not given)" min:"0"`
}

// gaussians are the five cases of Silvestre and Ling (2006).
var gaussians = map[string][]Component{
	"gaussian-1": {{Mean: []float64{2, 0}, Covariance: [][]float64{{9}}}, {Mean: []float64{2, 0}, Covariance: [][]float64{{0.81}}}},
	"gaussian-2": {{Mean: []float64{1, 0}, Covariance: [][]float64{{9}}}, {Mean: []float64{-3, 0}, Covariance: [][]float64{{0.81}}}},
	"gaussian-3": {{Mean: []float64{-2, 0}}, {Mean: []float64{2, 0}}},
	"gaussian-4": {
		{Class: "1", Mean: []float64{-8, -8}, Covariance: [][]float64{{5, 2}, {2, 5}}},
		{Class: "1", Mean: []float64{6, 1}, Covariance: [][]float64{{7, 2}, {2, 7}}},
		{Class: "2", Mean: []float64{-7, 5}, Covariance: [][]float64{{4, 2}, {2, 4}}},
		{Class: "2", Mean: []float64{3, -12}, Covariance: [][]float64{{7, 4}, {4, 7}}},
	},
	"gaussian-5": {
		{Mean: []float64{-6, -4, -8}, Covariance: [][]float64{{9, 4, 5}, {4, 8, 4}, {5, 4, 9}}},
		{Mean: []float64{5, 5, 5}, Covariance: [][]float64{{8, 2, 6}, {2, 9, 2}, {6, 2, 10}}},
	},
}

// GeneratorNames lists the named problems.
func GeneratorNames() []string { return append(slices.Sorted(maps.Keys(gaussians)), xorName) }

// Validate reports why the generator cannot make rows. Facts and Table need a valid generator.
func (g Generator) Validate() error {
	own := g.Name == "" || g.Name == mixtureName
	switch {
	case !own && !slices.Contains(GeneratorNames(), g.Name), own && len(g.Mixture) == 0:
		return fmt.Errorf("generate takes a mixture or one of %s, not %q", strings.Join(GeneratorNames(), ", "), g.Name)
	case !own && len(g.Mixture) > 0:
		return fmt.Errorf("%s cannot be given a mixture too", g.Name)
	case g.Name == xorName && (g.Rows != 0 && g.Rows != 4 || g.Outputs < 0 || g.Outputs > 2):
		return errors.New("xor has 4 rows, and 1 or 2 outputs")
	case g.Name == xorName:
		return nil
	case g.Outputs != 0:
		return errors.New("only xor takes outputs")
	case g.Rows < 0:
		return fmt.Errorf("rows is %d; it cannot be negative", g.Rows)
	}
	_, err := g.mixture()
	return err
}

// Facts describes every table that the generator makes, without making one.
func (g Generator) Facts() Facts {
	if g.Name == xorName {
		return g.xor().facts
	}
	m, _ := g.mixture()
	f := Facts{
		Rows: m.rows, Distinct: m.rows, Features: m.size, Inputs: m.size, Outputs: len(m.classes),
		Task: Classification, Classes: m.classes, ClassCounts: make([]int, len(m.classes)),
	}
	for _, s := range m.sources {
		f.ClassCounts[s.class] += s.rows
	}
	return f
}

// Table draws rows, in random order. Give each replicate its own seed.
func (g Generator) Table(seed uint64) *Table {
	if g.Name == xorName {
		return g.xor()
	}
	m, _ := g.mixture()
	rng := rand.New(rand.NewPCG(seed, 0))
	from := make([]int32, 0, m.rows) // each row's source, and then its class
	for i, s := range m.sources {
		for range s.rows {
			from = append(from, int32(i))
		}
	}
	shuffle(from, rng)
	cells, normal := make([]float32, m.rows*m.size), make([]float64, m.size)
	for i, which := range from {
		m.sources[which].draw(cells[i*m.size:][:m.size], normal, rng)
		from[i] = m.sources[which].class
	}
	return generated(layout{Classes: m.classes}, cells, from)
}

func (g Generator) xor() *Table {
	l := layout{Classes: []string{"0", "1"}, Whole: true, Single: g.Outputs != 2}
	return generated(l, []float32{0, 0, 0, 1, 1, 0, 1, 1}, []int32{0, 1, 1, 0})
}

func generated(l layout, cells []float32, class []int32) *Table {
	l.Rows, l.Header = len(class), true
	l.Columns = make([]Column, len(cells)/len(class)+1)
	for j := range l.Columns {
		l.Columns[j] = Column{Name: "x" + strconv.Itoa(j+1), Kind: Number}
	}
	l.Columns[len(l.Columns)-1] = Column{Name: "class", Kind: Label}
	t := &Table{layout: l, cells: cells, class: class}
	_ = t.finish(false) // Validate has checked the size
	return t
}

// A mixture is a checked list of components.
type mixture struct {
	sources    []source
	classes    []string
	rows, size int
}

// A source draws mean + lower × standard normals.
type source struct {
	mean  []float64
	lower *mat.TriDense
	class int32
	rows  int
}

func (s *source) draw(x []float32, normal []float64, rng *rand.Rand) {
	for i := range x {
		normal[i] = rng.NormFloat64()
		sum := s.mean[i]
		for j := range i + 1 {
			sum += float64(s.lower.At(i, j) * normal[j]) // the conversion keeps arm64 from fusing
		}
		x[i] = float32(sum)
	}
}

func (g Generator) mixture() (mixture, error) {
	components := g.Mixture
	if named, ok := gaussians[g.Name]; ok {
		components = named
	}
	m := mixture{rows: cmp.Or(g.Rows, generatedRows), size: len(components[0].Mean)}
	if err := checkSize(m.rows, m.size, len(components)); err != nil {
		return m, err
	}
	if float64(len(components))*float64(m.size)*float64(m.size) > maxCovariances {
		return m, fmt.Errorf("%d Gaussians of %d dimensions are past the limit of %d for Gaussians × dimensions²", len(components), m.size, maxCovariances)
	}
	total, sum, dealt := 0.0, 0.0, 0
	for _, c := range components {
		total += cmp.Or(c.Weight, 1)
	}
	for i, c := range components {
		lower, err := c.factor(m.size)
		if err != nil {
			return m, fmt.Errorf("in Gaussian %d of the mixture, %w", i+1, err)
		}
		class := cmp.Or(c.Class, strconv.Itoa(i+1))
		if !slices.Contains(m.classes, class) {
			m.classes = append(m.classes, class)
		}
		sum += cmp.Or(c.Weight, 1)
		rows := int(math.Round(sum/total*float64(m.rows))) - dealt
		if rows < 1 {
			return m, fmt.Errorf("%d rows leave none for Gaussian %d of the mixture", m.rows, i+1)
		}
		dealt += rows
		m.sources = append(m.sources, source{c.Mean, lower, int32(slices.Index(m.classes, class)), rows})
	}
	if len(m.classes) < 2 || len(m.classes) > MaxClasses {
		return m, fmt.Errorf("a mixture needs from 2 to %d classes, and this one has %d", MaxClasses, len(m.classes))
	}
	return m, nil
}

// factor checks the component and returns the Cholesky factor of its covariance.
func (c Component) factor(size int) (*mat.TriDense, error) {
	const maxSize = 1000
	wild := func(v float64) bool { return !(math.Abs(v) <= maxMagnitude/10) }
	switch {
	case size == 0 || size > maxSize:
		return nil, fmt.Errorf("its mean needs from 1 to %d values", maxSize)
	case len(c.Mean) != size:
		return nil, fmt.Errorf("its mean has %d values, and the first one has %d", len(c.Mean), size)
	case c.Weight < 0:
		return nil, errors.New("its weight is negative")
	case wild(c.Weight) || slices.ContainsFunc(slices.Concat(c.Mean, slices.Concat(c.Covariance...)), wild):
		return nil, errors.New("a value is too large, or not a number")
	}
	covariance, err := c.covariance(size)
	if err != nil {
		return nil, err
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(covariance) {
		return nil, errors.New("its covariance is not positive definite")
	}
	var lower mat.TriDense
	cholesky.LTo(&lower)
	return &lower, nil
}

func (c Component) covariance(size int) (*mat.SymDense, error) {
	rows, full := c.Covariance, mat.NewSymDense(size, nil)
	if len(rows) == 0 {
		rows = [][]float64{{1}}
	}
	if len(rows) == 1 && len(rows[0]) == 1 {
		for i := range size {
			full.SetSym(i, i, rows[0][0])
		}
		return full, nil
	}
	if len(rows) != size || slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != size }) {
		return nil, fmt.Errorf("its covariance must be one number or %d rows of %d", size, size)
	}
	for i := range size {
		for j := range i + 1 {
			if rows[i][j] != rows[j][i] {
				return nil, errors.New("its covariance is not symmetric")
			}
			full.SetSym(i, j, rows[i][j])
		}
	}
	return full, nil
}
