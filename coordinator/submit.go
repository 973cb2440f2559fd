package coordinator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/coordinator/internal/blob"
	"github.com/poda-mlp/poda/coordinator/internal/ledger"
	"github.com/poda-mlp/poda/pkg/cell"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// idDigits of a study's hash make its id: short enough to type, and two in a million studies do not share one.
const idDigits = 16

func (s services) SubmitStudy(ctx context.Context, request *pb.SubmitStudyRequest) (*pb.SubmitStudyResponse, error) {
	l, err := s.lead(ctx)
	if err != nil {
		return nil, err
	}
	if max(len(request.RequestId), len(request.Arithmetic)) > maxName {
		return nil, status.Errorf(codes.InvalidArgument, "request_id and arithmetic hold at most %d bytes", maxName)
	}
	p, err := s.define(request.Yaml)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	if err := l.shareData(ctx, p); err != nil { // this may take long, so first without the lock
		return nil, err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.shareData(ctx, p); err != nil {
		return nil, err
	}
	if err := l.submit(p, request); err != nil {
		return nil, err
	}
	progress, err := l.progress(p.definition.Id)
	return &pb.SubmitStudyResponse{Study: progress}, err
}

// define parses a study and gives it its id. The plan is that of the text which is
// stored, as workers and later leaders have no other.
func (c *Coordinator) define(text string) (*plan, error) {
	c.parsing.Lock() // the largest studies take hundreds of megabytes
	defer c.parsing.Unlock()
	p, err := parse("study", text)
	if err != nil {
		return nil, err
	}
	canonical, err := p.study.YAML()
	if err == nil && string(canonical) != text {
		p, err = parse("the study with its defaults filled in", string(canonical))
	}
	if err != nil {
		return nil, err
	}
	p.definition = &pb.Definition{
		Id:   blob.Hash(fmt.Appendf(nil, "%d\n%s", cell.Version, canonical))[:idDigits],
		Name: p.study.Name, Yaml: string(canonical), Cells: uint32(p.Len()), CellVersion: cell.Version, Blobs: p.Tables(),
		Replicates: uint32(p.study.Replicates), Width: uint32(p.Width()),
	}
	for first := 0; first < p.Len(); first += p.study.Replicates * p.Width() {
		for column := range p.Width() {
			digest := p.Spec(first + column).Digest()
			p.definition.Recipes = append(p.definition.Recipes, digest[:]...)
		}
	}
	return p, nil
}

// cellKey returns the key that a study's cell had when the study was submitted.
func cellKey(d *pb.Definition, i uint32) ledger.Key {
	block, column := i/d.Width, i%d.Width
	recipe := block/d.Replicates*d.Width + column
	return cell.Key(d.Recipes[recipe*sha256.Size:]).Replicate(int(block % d.Replicates))
}

// shareData puts a study's datasets on a majority of the disks.
func (l *leader) shareData(ctx context.Context, p *plan) error {
	for _, hash := range p.definition.Blobs {
		_, whole, err := l.blobs.Stat(hash)
		if err != nil {
			return err
		}
		if !whole && l.restore(ctx, hash) != nil {
			return status.Errorf(codes.FailedPrecondition, "the data with SHA-256 %s has not been uploaded; submit the study with `poda run --join`", hash)
		}
		if err := l.replicate(ctx, hash); err != nil {
			return err
		}
	}
	return nil
}

// submit starts or resumes a study. The caller holds writing.
func (l *leader) submit(p *plan, request *pb.SubmitStudyRequest) error {
	c := &pb.SubmitCommand{Definition: p.definition, RequestId: request.RequestId, Arithmetic: request.Arithmetic, MaxWorkers: request.MaxWorkers}
	offered := l.offeredArithmetics()
	var repeated bool
	l.replica.View(func(s *ledger.State) {
		if repeated = s.Study(c.Definition.Id).Repeats(c.RequestId); repeated {
			return
		}
		if c.Arithmetic != "" {
			c.Done = recorded(s, p, c.Arithmetic)
		} else {
			c.Arithmetic, c.Done = chooseArithmetic(s, p, offered)
		}
	})
	if repeated {
		return nil
	}
	if err := l.apply(&pb.Command{Kind: &pb.Command_Submit{Submit: c}}); err != nil {
		return err
	}
	l.log.Info("study submitted", "study", c.Definition.Id, "name", c.Definition.Name, "cells", c.Definition.Cells, "reused", ledger.Bitmap(c.Done).Count())
	l.plans.Store(c.Definition.Id, p)
	l.reschedule(p, 0)
	return nil
}

// offeredArithmetics returns the kinds that connected workers have, that of most cores first.
func (l *leader) offeredArithmetics() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	jobs := map[string]int{}
	for _, w := range l.schedule.Workers() {
		if w.Version == cell.Version {
			jobs[w.Arithmetic] += w.Jobs
		}
	}
	return slices.SortedFunc(maps.Keys(jobs), func(a, b string) int { return cmp.Or(cmp.Compare(jobs[b], jobs[a]), cmp.Compare(a, b)) })
}

// chooseArithmetic returns the kind with most cells to reuse, unless that would leave
// the workers at hand unable to finish the study. With nothing to go by it returns "".
func chooseArithmetic(s *ledger.State, p *plan, offered []string) (best string, done ledger.Bitmap) {
	if len(offered) > 0 {
		best = offered[0]
	}
	for _, kind := range s.Arithmetics() {
		reusable := recorded(s, p, kind)
		n := reusable.Count()
		if n > done.Count() && (len(offered) == 0 || slices.Contains(offered, kind) || int(n) == p.Len()) {
			best, done = kind, reusable
		}
	}
	return best, done
}

// recorded returns the cells of a plan that have a result, as have their parents.
func recorded(s *ledger.State, p *plan, arithmetic string) ledger.Bitmap {
	done := ledger.NewBitmap(p.Len())
	if !slices.Contains(s.Arithmetics(), arithmetic) {
		return done
	}
	for i := range p.Len() {
		if parent := p.Parent(i); parent < 0 || done.Has(uint32(parent)) {
			if _, ok := s.Find(arithmetic, cellKey(p.definition, uint32(i))); ok {
				done.Set(uint32(i))
			}
		}
	}
	return done
}

func (s services) CancelStudy(ctx context.Context, request *pb.CancelStudyRequest) (*pb.CancelStudyResponse, error) {
	l, err := s.lead(ctx)
	if err != nil {
		return nil, err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	d, err := l.definition(request.Id)
	if err != nil {
		return nil, err
	}
	if err := l.cancel(d.Id); err != nil {
		return nil, err
	}
	progress, err := l.progress(d.Id)
	return &pb.CancelStudyResponse{Study: progress}, err
}

// cancel stops a study. The caller holds writing.
func (l *leader) cancel(id string) error {
	if err := l.apply(&pb.Command{Kind: &pb.Command_Cancel{Cancel: id}}); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.view(id, func(_ *ledger.State, st *ledger.Study) { l.retire(st) })
}
