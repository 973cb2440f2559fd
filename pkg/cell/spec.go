// Package cell runs one unit of a study's work: it trains a base net, or takes
// one through a pruning method, for one dataset and replicate.
package cell

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/train"
)

// Version rises whenever the same Spec would give other bytes. It is part of every
// Key, so no result of other numerics is reused. The golden test enforces it.
const Version = 1

// Arithmetic names this process's kind of floating point. Results agree within a kind.
func Arithmetic() string { return kernel.Arithmetic() + "-" + selfTest() }

// CodePath names the kernels that this process runs.
func CodePath() string { return kernel.Path() }

// A Key identifies a cell by all that its result depends on.
type Key [sha256.Size]byte

func (k Key) String() string { return hex.EncodeToString(k[:]) }

// A Spec is one cell.
type Spec struct {
	*Recipe
	Replicate int // from 0
}

// A Recipe is what the replicates of one dataset and method have in common.
// It is read-only once sealed.
type Recipe struct {
	Data     Data         `json:"data"`
	Network  Network      `json:"network"`
	Training train.Config `json:"training"`
	Method   *Method      `json:"method,omitempty"` // nil for a base net

	digest, dataDigest Key
}

// Data says where a cell's rows come from.
type Data struct {
	Table     string             `json:"table,omitempty"` // SHA-256 of a dataset.Table
	Generator *dataset.Generator `json:"generator,omitempty"`
	Rows      int                `json:"rows"`
	Split     dataset.Split      `json:"split"`
	Scaling   dataset.Scaling    `json:"scaling"`
	Seed      uint64             `json:"seed"` // of the rows, the split and the nets alike
}

// Network is the base net before training.
type Network struct {
	Sizes     []int          `json:"sizes"` // the data has the last word on inputs
	Hidden    mlp.Activation `json:"hidden"`
	Output    mlp.Activation `json:"output"`
	Init      mlp.Init       `json:"init"`
	InitScale float64        `json:"init_scale"`
	From      string         `json:"from,omitempty"` // SHA-256 of a model whose net takes the place of a fresh one
}

// acts returns the activations of so many layers.
func (n Network) acts(layers int) []mlp.Activation {
	return append(slices.Repeat([]mlp.Activation{n.Hidden}, layers-1), n.Output)
}

// Method is what is done to the base net.
type Method struct {
	Use        string          `json:"use"`
	Options    any             `json:"options"`
	Needs      string          `json:"needs,omitempty"` // the user's own code, by name and fingerprint
	Retraining train.Config    `json:"retraining"`
	Select     prune.Selection `json:"select"`
	KeepSteps  bool            `json:"keep_steps,omitempty"`
	Schedule   prune.Schedule  `json:"schedule"`
}

// Seal fixes the recipe's identity. Call it before making a Spec.
func (r *Recipe) Seal() (err error) {
	if r.dataDigest, err = digest(r.Data); err != nil {
		return err
	}
	r.digest, err = digest(r)
	return err
}

func digest(v any) (Key, error) {
	text, err := json.Marshal(v)
	return sha256.Sum256(fmt.Appendf(text, "\nversion %d", Version)), err
}

// Key returns the cell's identity. Names play no part, but for the dataset's in its seed.
func (s Spec) Key() Key { return s.digest.Replicate(s.Replicate) }

// Digest returns the identity of a sealed recipe.
func (r *Recipe) Digest() Key { return r.digest }

// Replicate returns the key of one replicate of the recipe with this digest. Stores
// find their results by it, whichever poda made the digest, so it must never change.
func (k Key) Replicate(replicate int) Key {
	var text [sha256.Size + 8]byte
	copy(text[:], k[:])
	binary.BigEndian.PutUint64(text[sha256.Size:], uint64(replicate))
	return sha256.Sum256(text[:])
}

// seed returns the seed of one use of randomness within the cell's replicate.
// It does not depend on the method, so that paired methods differ in nothing else.
func (s Spec) seed(use string) uint64 { return Seed(s.Data.Seed+uint64(s.Replicate), use) }

// Seed derives an independent seed for a name.
func Seed(seed uint64, name string) uint64 {
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(nil, seed), name...))
	return binary.BigEndian.Uint64(sum[:])
}
