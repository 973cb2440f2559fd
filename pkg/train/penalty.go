package train

import (
	"errors"
	"fmt"
	"slices"
)

// The kinds of penalty.
const (
	None        = "none"
	Decay       = "decay"        // ½ Σ w²
	Elimination = "elimination"  // Σ w²/(scale²+w²)
	Chauvin     = "chauvin"      // Σ ln(1+z²) over rows and hidden units
	SoftSharing = "soft-sharing" // −Σ ln p(w), p being a mixture of three normals
	Smoothing   = "smoothing"    // ½ Σ (difference of the weights from adjacent inputs)²
	GroupLasso  = "group-lasso"  // Σ over hidden units of the norm of their weights
)

// A Penalty is the term λR that is added to the loss.
type Penalty struct {
	Kind     string  `json:"kind" enum:"none,decay,elimination,chauvin,soft-sharing,smoothing,group-lasso" doc:"which penalty"`
	Strength float64 `json:"strength" min:"0" doc:"its factor, against the loss summed over the rows"`
	Biases   bool    `json:"biases" doc:"decay, elimination and soft-sharing cover the biases too"`
	Scale    float64 `json:"scale" min:"0" doc:"the size of weight that elimination counts as half present"`
}

var noPenalty = Penalty{Kind: None, Strength: 0.01, Scale: 1}

// Active reports whether the penalty changes the loss.
func (p Penalty) Active() bool { return p.Kind != "" && p.Kind != None && p.Strength > 0 }

// Validate reports an unknown kind or a missing scale.
func (p Penalty) Validate() error {
	if !slices.Contains([]string{"", None, Decay, Elimination, Chauvin, SoftSharing, Smoothing, GroupLasso}, p.Kind) {
		return fmt.Errorf("unknown penalty %q", p.Kind)
	}
	if p.Kind == Elimination && p.Scale == 0 {
		return errors.New("the elimination penalty needs a scale above 0")
	}
	return nil
}
