package shrink

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// answers are a net's on some rows.
type answers struct {
	*dataset.Set
	outputs []float32
	classes []int     // nil for regression
	errors  []float64 // of each row: 0 or 1, or its mean squared error in the data's units
}

func answer(n *mlp.Net, rows *dataset.Set) answers {
	a := answers{Set: rows, outputs: new(mlp.Workspace).Forward(n, rows.X, rows.Rows), errors: make([]float64, rows.Rows)}
	for r := range a.errors {
		if rows.Regression() {
			a.errors[r] = a.squared(r, rows.Y)
			continue
		}
		if a.classes = append(a.classes, n.Class(a.outputs[r*a.Out:][:a.Out])); a.classes[r] != int(rows.Class[r]) {
			a.errors[r] = 1
		}
	}
	return a
}

// squared returns the mean squared distance of row r's outputs from other ones, in the data's units if it has any.
func (a answers) squared(r int, other []float32) (sum float64) {
	for k := range a.Out {
		d := float64(a.outputs[r*a.Out+k] - other[r*a.Out+k])
		if a.Regression() {
			d *= a.Unit[k]
		}
		sum += float64(d * d)
	}
	return sum / float64(a.Out)
}

// error returns the percentage misclassified, or the RMSE.
func (a answers) error() float64 {
	if a.Regression() {
		return math.Sqrt(stat.Mean(a.errors, nil))
	}
	return 100 * floats.Sum(a.errors) / float64(a.Rows)
}

// A comparison sums, over rows, how a net's errors differ from its reference's.
type comparison struct {
	regression    bool
	rows          int
	reference     float64 // its errors
	rise, squares float64 // of the net's errors above those
	expected      float64 // the rise if the reference's outputs were the truth's own probabilities, or its mean
	right         []int   // the net's rows of each class
}

func (c *comparison) add(net, reference answers) {
	c.regression, c.rows = net.Regression(), c.rows+net.Rows
	for r, e := range reference.errors {
		rise := net.errors[r] - e
		c.reference, c.rise, c.squares = c.reference+e, c.rise+rise, c.squares+float64(rise*rise)
		if c.regression {
			c.expected += net.squared(r, reference.outputs)
		} else {
			p := reference.outputs[r*net.Out:]
			c.expected += float64(p[reference.classes[r]] - p[net.classes[r]])
		}
	}
	c.right = net.countRight(c.right)
}

// countRight adds the rows that were answered rightly to counts, by class. It makes counts if that is nil.
func (a answers) countRight(counts []int) []int {
	if counts == nil {
		counts = make([]int, a.Out)
	}
	for r, class := range a.classes {
		if a.errors[r] == 0 {
			counts[class]++
		}
	}
	return counts
}

// points expresses a summed rise in the tolerance's units.
func (c *comparison) points(rise float64) float64 {
	if c.regression {
		return 100 * (math.Sqrt(max(0, 1+rise/c.reference)) - 1)
	}
	return 100 * rise / float64(c.rows)
}

// cost returns the rise in error that is held against the tolerance.
//
// On few rows the rise observed is noisy, and the smallest net to pass on it is usually a lucky one.
// The rise expected from the reference's outputs hardly varies, but cannot see a net do better than its
// reference. So the cost is the mean of the two, or the observed rise plus two standard errors if that is less.
func (c *comparison) cost() float64 {
	return min(c.points((c.rise+c.expected)/2), c.points(c.rise+2*math.Sqrt(c.squares)))
}

// A Difference is a net's test error less its reference's, with a 95% interval:
// in points, or for regression in percent of the reference's RMSE.
type Difference struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

const upperTail = 0.975

// difference compares two nets' answers on the same rows.
func difference(net, reference answers) Difference {
	if net.Regression() {
		return ratioOfRMSE(net.errors, reference.errors)
	}
	// The adjusted Wald interval for paired proportions (Bonett and Price, 2012).
	var worse, better float64
	for r, e := range reference.errors {
		worse, better = worse+max(net.errors[r]-e, 0), better+max(e-net.errors[r], 0)
	}
	n := float64(net.Rows) + 2
	p, q := (worse+1)/n, (better+1)/n
	margin := distuv.UnitNormal.Quantile(upperTail) * math.Sqrt((p+q-(p-q)*(p-q))/n)
	return Difference{100 * (worse - better) / float64(net.Rows), 100 * max(p-q-margin, -1), 100 * min(p-q+margin, 1)}
}

// ratioOfRMSE takes the interval by the delta method on the logarithm of the ratio of mean squared errors.
func ratioOfRMSE(net, reference []float64) Difference {
	const tiny = 1e-100 // keeps the ratio finite when a net makes no error
	a, b, n := stat.Mean(net, nil)+tiny, stat.Mean(reference, nil)+tiny, float64(len(net))
	terms := make([]float64, len(net))
	for r := range terms {
		terms[r] = net[r]/a - reference[r]/b
	}
	margin := 50.0 // one row says nothing
	if n > 1 {
		margin = min(margin, distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(upperTail)*stat.StdDev(terms, nil)/math.Sqrt(n))
	}
	percent := func(shift float64) float64 { return 100 * (math.Sqrt(a/b*math.Exp(shift)) - 1) }
	return Difference{percent(0), percent(-margin), percent(margin)}
}
