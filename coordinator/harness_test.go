package coordinator_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
	"github.com/poda-mlp/poda/worker"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// got takes a call's two results, and gives the first to a test that needs it to succeed.
func got[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func wantCode(t *testing.T, err error, code codes.Code, text string) {
	t.Helper()
	if status.Code(err) != code || !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("got %v, want %v with %q", err, code, text)
	}
}

// eventually waits for a condition. Its limit only turns a hang into a failure.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("never saw " + what)
		}
	}
}

// tinyText is a study of tiny cells: a control and each of the methods, per replicate.
func tinyText(replicates int, methods ...string) string {
	return fmt.Sprintf("name: tiny\nreplicates: %d\ndatasets: [{generate: xor}]\nnetwork: {hidden: [3]}\ntraining: {algorithm: rprop, max_epochs: 2}\nmethods: [%s]\n",
		replicates, strings.Join(append([]string{"control"}, methods...), ", "))
}

func tiny(t testing.TB, replicates int, methods ...string) *study.Study {
	return got(study.Parse("tiny.yaml", []byte(tinyText(replicates, methods...))))(t)
}

// onFile returns a study of tiny cells on a data file, which workers must fetch.
func onFile(t *testing.T, replicates int) *study.Study {
	dir, rows := t.TempDir(), "a,b,label\n"
	for i := range 60 {
		rows += fmt.Sprintf("%d,%d,%c\n", i*7%31, i*i%17, 'x'+i%2)
	}
	check(t, os.WriteFile(filepath.Join(dir, "rows.csv"), []byte(rows), 0o600))
	s := got(study.Parse("file.yaml", []byte(strings.Replace(tinyText(replicates, "saliency"), "generate: xor", "file: rows.csv, label: label", 1))))(t)
	check(t, s.Read(t.Context(), dir, study.Env{}))
	return s
}

// A voter is a coordinator on a loopback port, which the test's end closes.
type voter struct {
	*coordinator.Coordinator
	dir string
}

func startVoter(t *testing.T, o coordinator.Options) voter {
	t.Helper()
	if o.Dir == "" {
		o.Dir = t.TempDir()
	}
	if o.Listen == "" {
		o.Listen = "127.0.0.1:0"
	}
	c := got(coordinator.Start(t.Context(), o))(t)
	t.Cleanup(func() { _ = c.Close() }) // some tests make it fail
	return voter{c, o.Dir}
}

func (v voter) path(name string) string { return filepath.Join(v.dir, name) }

func (v voter) client(t *testing.T) *client.Client {
	c := got(client.Dial(v.path(coordinator.JoinFile)))(t)
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

// conn returns a connection with a worker's credentials, once the voter leads.
func (v voter) conn(t *testing.T) *grpc.ClientConn {
	got(v.client(t).Studies(t.Context()))(t)
	j := got(wire.ReadJoinFile(v.path(coordinator.JoinFile)))(t)
	conn := got(wire.Dial(v.Address(), j.Token, j.TLS()))(t)
	t.Cleanup(func() { check(t, conn.Close()) })
	return conn
}

func (v voter) blobs(t *testing.T) []string { return got(filepath.Glob(v.path("blobs/*")))(t) }

// A crew is one worker, which counts its cells and lets a test step in before each.
type crew struct {
	computed atomic.Int64
	before   func(context.Context, cell.Spec) (cell.Result, error) // its result stands if it has a status
	offers   []string
	stop     func()
}

type crewRunner struct {
	*cell.Runner
	*crew
}

func (r crewRunner) Offers() []string { return r.offers }

func (r crewRunner) Run(ctx context.Context, s cell.Spec, parent cell.Result) (cell.Result, error) {
	if r.before != nil {
		if result, err := r.before(ctx, s); err != nil || result.Status != "" {
			return result, err
		}
	}
	r.computed.Add(1)
	return r.Runner.Run(ctx, s, parent)
}

func (c *crew) start(t testing.TB, link *wire.Link, o worker.Options) *crew {
	ctx, cancel := context.WithCancel(context.Background())
	o.NewRunner = func(o cell.Options) worker.Runner { return crewRunner{cell.NewRunner(o), c} }
	ended := make(chan error, 1)
	go func() { ended <- worker.Run(ctx, link, o) }()
	c.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("worker: %v", err)
		}
	})
	t.Cleanup(c.stop)
	return c
}

func (v voter) work(t *testing.T) *crew {
	return new(crew).start(t, v.client(t).Link, worker.Options{})
}

// finish submits a study and follows it to its end.
func finish(t testing.TB, c *client.Client, s *study.Study) client.Progress {
	t.Helper()
	return follow(t, c, got(c.Submit(t.Context(), s))(t))
}

func follow(t testing.TB, c *client.Client, id string) (last client.Progress) {
	t.Helper()
	check(t, c.Follow(t.Context(), id, func(p client.Progress) { last = p }))
	return last
}

func results(t *testing.T, c *client.Client, id string) map[int]cell.Result {
	t.Helper()
	all := map[int]cell.Result{}
	check(t, c.Records(t.Context(), id, func(i int, r result.Record) error { all[i] = r.Result; return nil }))
	return all
}

// serial computes a study's cells one after another, with no coordinator.
func serial(t *testing.T, s *study.Study) map[int]cell.Result {
	plan, all := got(s.Plan())(t), map[int]cell.Result{}
	runner := cell.NewRunner(cell.Options{Jobs: 1, Blobs: tablesOf{s}})
	for i := range plan.Len() {
		all[i] = got(runner.Run(t.Context(), plan.Spec(i), all[plan.Parent(i)]))(t)
	}
	return all
}

func wantSerial(t *testing.T, c *client.Client, id string, s *study.Study) {
	t.Helper()
	if diff := cmp.Diff(serial(t, s), results(t, c, id), cmpopts.EquateNaNs()); diff != "" {
		t.Errorf("the results are not those of a serial run:\n%.2000s", diff)
	}
}

// A puppet is a worker whose every message the test writes.
type puppet struct {
	pb.WorkerService_WorkClient
	t    *testing.T
	sent uint64
}

func newPuppet(t *testing.T, v voter, w *pb.Worker) *puppet {
	w.Id, w.Jobs = w.Name, 1
	p := &puppet{WorkerService_WorkClient: got(pb.NewWorkerServiceClient(v.conn(t)).Work(t.Context()))(t), t: t}
	check(t, p.Send(&pb.WorkRequest{Hello: &pb.Hello{Protocol: wire.Protocol, Worker: w}}))
	p.await(func(m *pb.WorkResponse) bool { return m.HeartbeatMillis > 0 && p.Send(new(pb.WorkRequest)) == nil })
	return p
}

func (p *puppet) await(wanted func(*pb.WorkResponse) bool) *pb.WorkResponse {
	p.t.Helper()
	for {
		if m := got(p.Recv())(p.t); wanted(m) {
			return m
		}
	}
}

// report sends a result for a study's first cell, and waits for its acknowledgement.
func (p *puppet) report(id string, r cell.Result) {
	p.t.Helper()
	p.sent++
	records := []*pb.CellRecord{{Record: wire.FromRecord(result.Record{Result: r})}}
	check(p.t, p.Send(&pb.WorkRequest{Results: []*pb.Results{{Study: id, Records: records}}}))
	p.await(func(m *pb.WorkResponse) bool { return m.Acknowledged == p.sent })
}

type tablesOf struct{ *study.Study }

func (s tablesOf) Open(_ context.Context, hash string) (io.ReadCloser, error) {
	var blob bytes.Buffer
	_, err := s.Tables()[hash].WriteTo(&blob)
	return io.NopCloser(&blob), err
}
