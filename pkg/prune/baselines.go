package prune

import (
	"errors"
	"math/rand/v2"
	"slices"
)

func init() {
	register("random", "neurons removed at random, with the same retraining", Neurons, Random{})
	register("scratch", "each smaller size trained afresh on the same budget", Neurons, Scratch{})
	register("fixed", "one given size trained afresh", Neurons, Fixed{}).Fresh = true
}

// Random scores neurons by chance. A criterion that does no better owes its results to retraining.
type Random struct{}

// Score implements Criterion.
func (Random) Score(dst []float64, v *View) error {
	for j := range dst {
		dst[j] = v.Rand.Float64()
	}
	return nil
}

// Scratch trains a fresh net of each size that a pruning path would visit. It stops by the
// base's rules, and may use as many epochs as a pruned net of that size could have had in all.
// Hidden layers keep the base's proportions.
type Scratch struct{}

// Cut implements Method.
func (Scratch) Cut(v *View) (Cut, error) {
	base, sizes := v.Job.Net.Sizes, slices.Clone(v.Net.Sizes)
	for range v.Count {
		fullest := 0
		for layer := 1; layer < len(sizes)-1; layer++ {
			if sizes[layer] > 1 && (fullest == 0 || sizes[layer]*base[fullest] > sizes[fullest]*base[layer]) {
				fullest = layer
			}
		}
		sizes[fullest]--
	}
	cut, err := v.afresh(sizes)
	cut.Training.MaxEpochs += v.Step * v.Retraining.MaxEpochs
	return cut, err
}

// Fixed trains one net of a given size and ignores the base.
type Fixed struct {
	Hidden []int `json:"hidden" min:"1" doc:"neurons in each hidden layer; [] for none"`
}

// Validate reports a missing size.
func (f Fixed) Validate() error {
	if f.Hidden == nil || slices.ContainsFunc(f.Hidden, func(size int) bool { return size < 1 }) {
		return errors.New("fixed needs the sizes of its hidden layers, as in hidden: [13]")
	}
	return nil
}

// Sizes returns those of the net that is trained.
func (f Fixed) Sizes(inputs, outputs int) []int {
	return slices.Concat([]int{inputs}, f.Hidden, []int{outputs})
}

// Cut implements Method.
func (f Fixed) Cut(v *View) (Cut, error) {
	if err := f.Validate(); err != nil {
		return Cut{}, err
	}
	cut, err := v.afresh(f.Sizes(v.Train.In, v.Train.Out))
	cut.Final = true
	return cut, err
}

// afresh returns an untrained net, to be trained as the base was.
// Its weights depend on the replicate and the sizes alone.
func (v *View) afresh(sizes []int) (Cut, error) {
	if v.Fresh == nil {
		return Cut{}, errors.New("the job cannot make fresh nets")
	}
	seed := v.Seed
	for _, size := range sizes {
		seed = rand.NewPCG(seed, ^uint64(size)).Uint64()
	}
	return Cut{Net: v.Fresh(sizes, seed), Training: v.Training, Restart: true, Fresh: true}, nil
}
