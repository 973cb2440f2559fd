package train

import (
	"errors"
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/mlp"
)

// maxMarquardtWeights bounds Levenberg-Marquardt, whose memory grows with the
// square of the weights and whose time grows with the cube.
const maxMarquardtWeights = 8000

var activations = []mlp.Activation{mlp.Logistic, mlp.Tanh, mlp.ReLU, mlp.Linear, mlp.Softmax}

// Check reports, before anything is allocated, why a net of this shape cannot
// be trained with c on so many rows.
func Check(c Config, sizes []int, acts []mlp.Activation, rows int) error {
	if err := c.Validate(); err != nil {
		return err
	}
	if len(sizes) < 2 || len(acts) != len(sizes)-1 || slices.Min(sizes) < 1 {
		return fmt.Errorf("no net has the sizes %v and the activations %v", sizes, acts)
	}
	outputs := sizes[len(sizes)-1]
	switch first := slices.Index(acts, mlp.Softmax); {
	case rows < 1:
		return errors.New("there are no training rows")
	case slices.ContainsFunc(acts, func(a mlp.Activation) bool { return !slices.Contains(activations, a) }):
		return fmt.Errorf("the activations %v are not all among %v", acts, activations)
	case first >= 0 && first < len(acts)-1:
		return errors.New("softmax suits only the last layer")
	case first >= 0 && outputs == 1:
		return errors.New("softmax of a single output is always 1: use logistic or linear")
	case len(c.ClassWeights) > 0 && len(c.ClassWeights) != max(outputs, 2):
		return fmt.Errorf("%d class_weights for %d classes", len(c.ClassWeights), max(outputs, 2))
	case c.Algorithm == LevenbergMarquardt && mlp.Parameters(sizes) > maxMarquardtWeights:
		return fmt.Errorf("levenberg-marquardt on %d weights needs %.1f GB, and its limit is %d weights: use lbfgs, adam or auto",
			mlp.Parameters(sizes), float64(Memory(c, sizes, rows))/1e9, maxMarquardtWeights)
	}
	return nil
}

// Memory returns about how many bytes training needs beside the rows themselves.
func Memory(c Config, sizes []int, rows int) int64 {
	if c.Algorithm == Auto {
		c = pick(c, sizes, rows, false)
	}
	weights, units := int64(mlp.Parameters(sizes)), int64(0)
	for _, size := range sizes {
		units += int64(size)
	}
	bytes := 64*weights + 2*4*mlp.BatchRows*(4*units+64) + 1<<14 // a few vectors, and two batches of four matrices
	switch c.Algorithm {
	case Adam:
		bytes += 8*int64(rows) + 4*int64(min(batchSize(c, rows), rows))*int64(sizes[0]+sizes[len(sizes)-1])
	case LBFGS:
		bytes += 2 * lbfgsMemory * 8 * weights
	case LevenbergMarquardt:
		// J'J, its factor and its blocks; then the pairs, and a slope per output and unit
		bytes += 18*weights*weights + 4*mlp.BatchRows*(3*pairsAtOnce+int64(sizes[len(sizes)-1])*units)
	}
	return bytes
}
