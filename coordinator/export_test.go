package coordinator

import (
	"context"
	"slices"

	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// SubmitAsOtherPoda submits a study as a poda of another numerics version would have: with other keys.
func (c *Coordinator) SubmitAsOtherPoda(ctx context.Context, yaml string, version uint32) (id string, err error) {
	l, err := c.lead(ctx)
	if err != nil {
		return "", err
	}
	p, err := c.define(yaml)
	if err != nil {
		return "", err
	}
	p.definition.Id, p.definition.CellVersion = "other", version
	slices.Reverse(p.definition.Recipes)
	l.writing.Lock()
	defer l.writing.Unlock()
	return p.definition.Id, l.submit(p, new(pb.SubmitStudyRequest))
}

// CellKeys returns a study's keys as its stored definition gives them.
func CellKeys(yaml string) (keys [][32]byte, err error) {
	p, err := new(Coordinator).define(yaml)
	for i := 0; err == nil && i < p.Len(); i++ {
		keys = append(keys, cellKey(p.definition, uint32(i)))
	}
	return keys, err
}
