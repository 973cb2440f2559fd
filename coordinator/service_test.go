package coordinator_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
	"github.com/poda-mlp/poda/worker"
)

func sameNumerics(name string) *pb.Worker {
	return &pb.Worker{Name: name, CellVersion: cell.Version, Arithmetic: cell.Arithmetic()}
}

func TestConflictingDuplicate(t *testing.T) {
	v, s := startVoter(t, coordinator.Options{}), tiny(t, 1)
	c, right := v.client(t), serial(t, s)[0]
	wrong := right
	wrong.Epochs++
	id := got(c.Submit(t.Context(), s))(t)
	newPuppet(t, v, sameNumerics("first")).report(id, right)
	newPuppet(t, v, sameNumerics("agreeing")).report(id, right)
	newPuppet(t, v, sameNumerics("faulty")).report(id, wrong)
	p := finish(t, c, s) // the flag outlives another submission
	if want := []client.Conflict{{Cell: 0, First: "first", Second: "faulty"}}; !slices.Equal(p.Conflicts, want) {
		t.Errorf("got %v, want %v", p.Conflicts, want)
	}
	wantSerial(t, c, id, s)
}

func TestOtherNumerics(t *testing.T) {
	v, s := startVoter(t, coordinator.Options{}), tiny(t, 2)
	c := v.client(t)
	older := newPuppet(t, v, &pb.Worker{Name: "older", CellVersion: cell.Version + 1, Arithmetic: cell.Arithmetic()})
	abacus := newPuppet(t, v, &pb.Worker{Name: "abacus", CellVersion: cell.Version, Arithmetic: "abacus"})
	c.Arithmetic = cell.Arithmetic()
	id := got(c.Submit(t.Context(), s))(t)
	for stranger, reason := range map[*puppet]string{older: fmt.Sprintf("has numerics version %d", cell.Version+1), abacus: "abacus arithmetic"} {
		m := stranger.await(func(m *pb.WorkResponse) bool { return len(m.Notices)+len(m.Leases) > 0 })
		if len(m.Leases) > 0 || !strings.Contains(m.Notices[0], reason) {
			t.Errorf("got %v, want to be told %q", m, reason)
		}
		stranger.report(id, cell.Result{Summary: cell.Summary{Status: cell.OK}})
	}
	if p := got(c.Progress(t.Context(), id))(t); p.Done != 0 || p.Workers != 0 || !strings.Contains(p.Waiting, cell.Arithmetic()+" arithmetic") {
		t.Errorf("%+v", p)
	}
	v.work(t)
	wantSerial(t, c, follow(t, c, id).ID, s)

	stream := got(pb.NewWorkerServiceClient(v.conn(t)).Work(t.Context()))(t)
	check(t, stream.Send(&pb.WorkRequest{Hello: &pb.Hello{Protocol: wire.Protocol + 1}}))
	_, err := stream.Recv()
	wantCode(t, err, codes.FailedPrecondition, "protocol")
}

func TestStoredKeysAreThePlans(t *testing.T) {
	text := strings.Replace(tinyText(3, "saliency"), "{generate: xor}", "{generate: xor}, {generate: gaussian-1}", 1)
	plan, keys := got(got(study.Parse("s", []byte(text)))(t).Plan())(t), got(coordinator.CellKeys(text))(t)
	for i := range plan.Len() {
		if keys[i] != plan.Key(i) {
			t.Errorf("cell %d has the key %x, want %v", i, keys[i], plan.Key(i))
		}
	}
}

func TestStudyOfAnotherVersionStaysReadable(t *testing.T) {
	const version = cell.Version + 1
	v, ctx := startVoter(t, coordinator.Options{}), t.Context()
	c, old := v.client(t), serial(t, tiny(t, 2))[0]
	old.Epochs = 1234
	w := newPuppet(t, v, &pb.Worker{Name: "old", CellVersion: version, Arithmetic: cell.Arithmetic()})
	id := got(v.SubmitAsOtherPoda(ctx, tinyText(2), version))(t)
	w.report(id, old)
	check(t, v.Close())

	v = startVoter(t, coordinator.Options{Dir: v.dir})
	v.work(t)
	again := finish(t, c, tiny(t, 2))
	wantSerial(t, c, again.ID, tiny(t, 2))
	if freed := got(c.Delete(ctx, again.ID))(t); freed == 0 {
		t.Error("the old study kept the new one's results from being freed")
	}
	if p := got(c.Progress(ctx, id))(t); p.Done != 1 || !strings.Contains(p.Waiting, fmt.Sprint("numerics version ", version)) {
		t.Errorf("%+v", p)
	}
	studies := pb.NewStudyServiceClient(v.conn(t))
	listed := got(studies.ListCells(ctx, &pb.ListCellsRequest{Id: id}))(t).Cells
	if all := results(t, c, id); len(all) != 1 || all[0].Epochs != 1234 || !bytes.Equal(all[0].Detail, old.Detail) || listed[0].Record.Epochs != 1234 {
		t.Errorf("read %v, and listed %v", all, listed)
	}
	got(studies.GetAnalysis(ctx, &pb.GetAnalysisRequest{Id: id}))(t)
}

func TestStudyStartsAfreshInTheArithmeticAtHand(t *testing.T) {
	v, s := startVoter(t, coordinator.Options{}), tiny(t, 2)
	c := v.client(t)
	id := got(c.Submit(t.Context(), s))(t)
	abacus := newPuppet(t, v, &pb.Worker{Name: "abacus", CellVersion: cell.Version, Arithmetic: "abacus"})
	abacus.report(id, cell.Result{Summary: cell.Summary{Status: cell.OK}})
	check(t, abacus.Send(&pb.WorkRequest{Leaving: true}))
	v.work(t)
	eventually(t, "only the other worker", func() bool {
		workers := got(c.Cluster(t.Context()))(t).Workers
		return len(workers) == 1 && workers[0].Arithmetic == cell.Arithmetic()
	})
	if p := got(c.Progress(t.Context(), id))(t); p.Done != 1 || p.Arithmetic != "abacus" {
		t.Errorf("before: %+v", p)
	}
	if p := finish(t, c, s); p.Reused != 0 || p.Arithmetic != cell.Arithmetic() {
		t.Errorf("after: %+v", p)
	}
	wantSerial(t, c, id, s)
}

func TestCellsWaitForTheirPlugin(t *testing.T) {
	const offer = "plugin:mine@0123"
	v, s := startVoter(t, coordinator.Options{}), tiny(t, 2, "{use: plugin, plugin: mine}")
	check(t, s.Read(t.Context(), "", study.Env{Offers: []string{offer}}))
	c := v.client(t)
	v.work(t)
	id := got(c.Submit(t.Context(), s))(t)
	eventually(t, "the controls done, and the rest waiting", func() bool {
		p := got(c.Progress(t.Context(), id))(t)
		return p.Done == 2 && p.Waiting == "cells wait for a worker that offers "+offer
	})
	equipped := &crew{offers: []string{offer}, before: func(context.Context, cell.Spec) (cell.Result, error) {
		return cell.Result{Summary: cell.Summary{Status: cell.Diverged}}, nil
	}}
	equipped.start(t, v.client(t).Link, worker.Options{})
	if p := follow(t, c, id); p.State != client.Done {
		t.Errorf("%+v", p)
	}
}

func TestCancelAndRepeatedSubmission(t *testing.T) {
	v, ctx := startVoter(t, coordinator.Options{}), t.Context()
	c, studies := v.client(t), pb.NewStudyServiceClient(v.conn(t))
	w := newPuppet(t, v, sameNumerics("slow"))
	request := &pb.SubmitStudyRequest{Yaml: tinyText(2), RequestId: "once"}
	id := got(studies.SubmitStudy(ctx, request))(t).Study.Id
	w.await(func(m *pb.WorkResponse) bool { return len(m.Leases) > 0 })
	_, err := c.Delete(ctx, id)
	wantCode(t, err, codes.FailedPrecondition, "cancel it first")

	got(c.Cancel(ctx, "tiny"))(t)
	w.await(func(m *pb.WorkResponse) bool { return len(m.Revoked) > 0 })
	w.report(id, serial(t, tiny(t, 2))[0])
	retried := got(studies.SubmitStudy(ctx, request))(t).Study
	if retried.Id != id || retried.State != pb.StudyState_STUDY_STATE_CANCELLED || retried.Done != 0 || len(v.blobs(t)) > 0 {
		t.Errorf("after a cancel, a late result and a retry: %v", retried)
	}
	if err := c.Follow(ctx, id, func(client.Progress) {}); !errors.Is(err, client.ErrCancelled) {
		t.Errorf("Follow gave %v", err)
	}
	check(t, w.Send(&pb.WorkRequest{Leaving: true}))
	v.work(t)
	if p := finish(t, c, tiny(t, 2)); p.ID != id || p.Done != 2 || len(got(c.Studies(ctx))(t)) != 1 {
		t.Errorf("resumed as %+v", p)
	}
}

func TestDeleteFreesWhatOthersDoNotUse(t *testing.T) {
	v, ctx := startVoter(t, coordinator.Options{}), t.Context()
	c, w := v.client(t), v.work(t)
	small, large := onFile(t, 1), onFile(t, 3)
	smallID := finish(t, c, small).ID
	ofSmall := v.blobs(t)
	largeID := finish(t, c, large).ID
	if freed := got(c.Delete(ctx, largeID))(t); freed == 0 || !slices.Equal(v.blobs(t), ofSmall) {
		t.Errorf("freed %d bytes and left %v, want %v", freed, v.blobs(t), ofSmall)
	}
	finish(t, c, large)
	if freed := got(c.Delete(ctx, smallID))(t); freed != 0 || w.computed.Load() != 10 {
		t.Errorf("freed %d bytes that are in use, after %d cells", freed, w.computed.Load())
	}
	wantSerial(t, c, largeID, large)
	if got(c.Delete(ctx, largeID))(t); len(v.blobs(t)) > 0 {
		t.Errorf("%v are left", v.blobs(t))
	}
}

func TestListsArePaged(t *testing.T) {
	v, ctx := startVoter(t, coordinator.Options{}), t.Context()
	c, studies := v.client(t), pb.NewStudyServiceClient(v.conn(t))
	v.work(t)
	var want, ids, cells []string
	for n := range 5 {
		want = append(want, finish(t, c, tiny(t, n+1, "saliency")).ID)
	}
	for request := (&pb.ListStudiesRequest{PageSize: 2}); request != nil; {
		page := got(studies.ListStudies(ctx, request))(t)
		for _, s := range page.Studies {
			ids = append(ids, s.Id)
		}
		if request.PageToken = page.NextPageToken; request.PageToken == "" || len(page.Studies) != 2 {
			request = nil
		}
	}
	if !slices.Equal(ids, slices.Sorted(slices.Values(want))) {
		t.Errorf("listed %v, want %v", ids, want)
	}
	for request := (&pb.ListCellsRequest{Id: want[1], PageSize: 3}); request != nil; {
		page := got(studies.ListCells(ctx, request))(t)
		for _, c := range page.Cells {
			cells = append(cells, fmt.Sprint(c.Index, c.Method, c.Replicate, c.Record.GetStatus().Number(), len(c.Record.GetDetail())))
		}
		if request.PageToken = page.NextPageToken; request.PageToken == "" {
			request = nil
		}
	}
	if want := []string{"0control1 1 0", "1saliency1 1 0", "2control2 1 0", "3saliency2 1 0"}; !slices.Equal(cells, want) {
		t.Errorf("listed %q, want %q", cells, want)
	}
}

func TestBadRequests(t *testing.T) {
	v, ctx := startVoter(t, coordinator.Options{}), t.Context()
	conn := v.conn(t)
	call := func(method string, request proto.Message) error {
		return conn.Invoke(ctx, "/poda.v1."+method, request, new(pb.UploadBlobResponse))
	}
	submit := func(text string) error { return call("StudyService/SubmitStudy", &pb.SubmitStudyRequest{Yaml: text}) }
	wantCode(t, submit(""), codes.InvalidArgument, "study")
	wantCode(t, submit(tinyText(1, "salience")), codes.InvalidArgument, "study:6:")
	wantCode(t, submit(tinyText(1)+"#"+strings.Repeat(" ", study.MaxBytes)), codes.InvalidArgument, "at most")
	wantCode(t, submit(tinyText(study.MaxCells, "saliency")), codes.InvalidArgument, "limit")
	wantCode(t, submit("datasets: [{file: rows.csv}]"), codes.InvalidArgument, "opens no files")
	wantCode(t, submit("datasets: [{uci: pendigits}]"), codes.InvalidArgument, "opens no files")
	wantCode(t, submit(string(got(onFile(t, 1).YAML())(t))), codes.FailedPrecondition, "not been uploaded")
	wantCode(t, call("StudyService/GetStudy", new(pb.GetStudyRequest)), codes.InvalidArgument, "id is empty")
	wantCode(t, call("StudyService/CancelStudy", &pb.CancelStudyRequest{Id: "nobody"}), codes.NotFound, "nobody")
	wantCode(t, call("StudyService/ListStudies", &pb.ListStudiesRequest{PageSize: -1}), codes.InvalidArgument, "negative")
	wantCode(t, call("BlobService/StatBlob", &pb.StatBlobRequest{Sha256: "../token"}), codes.InvalidArgument, "hexadecimal")
	if studies := got(v.client(t).Studies(ctx))(t); len(studies) > 0 {
		t.Errorf("refused requests left %v", studies)
	}
	check(t, submit(tinyText(1)))
	wantCode(t, call("StudyService/ListCells", &pb.ListCellsRequest{Id: "tiny", PageToken: "7"}), codes.InvalidArgument, "page_token")
}

func TestUploadResumesOrStartsAgain(t *testing.T) {
	data := make([]byte, 3*wire.BatchBytes+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	hash := fmt.Sprintf("%x", sha256.Sum256(data))
	for name, part := range map[string][]byte{"sound": data[:wire.BatchBytes+7], "damaged": data[1:100]} {
		v, attempts := startVoter(t, coordinator.Options{}), 0
		check(t, os.WriteFile(v.path("blobs/"+hash+".part"), part, 0o600))
		conn := v.conn(t)
		check(t, wire.Upload(t.Context(), conn, hash, func(w io.Writer) error {
			sent := slices.Clone(data)
			if attempts++; name == "sound" {
				clear(sent[:len(part)]) // so the hash holds only if these bytes are skipped
			}
			_, err := w.Write(sent)
			return err
		}))
		tail := got(io.ReadAll(got(wire.Download(t.Context(), conn, &pb.DownloadBlobRequest{Sha256: hash, Offset: 9}))(t)))(t)
		if !bytes.Equal(tail, data[9:]) || attempts != map[string]int{"sound": 1, "damaged": 2}[name] {
			t.Errorf("%s part: %d bytes came back, after %d attempts", name, len(tail), attempts)
		}
	}
}

func TestDamagedDataFailsCellsUntilItIsUploadedAgain(t *testing.T) {
	v, s := startVoter(t, coordinator.Options{}), onFile(t, 1)
	c := v.client(t)
	id := got(c.Submit(t.Context(), s))(t)
	check(t, os.WriteFile(v.blobs(t)[0], []byte("rotten"), 0o600))
	v.work(t)
	if p := follow(t, c, id); p.Failed != 2 || !strings.Contains(results(t, c, id)[0].Message, "lost or damaged") {
		t.Errorf("%+v", p)
	}
	wantSerial(t, c, finish(t, c, s).ID, s)
}

func TestMetrics(t *testing.T) {
	log := got(os.CreateTemp(t.TempDir(), "log"))(t)
	defer log.Close()
	v := startVoter(t, coordinator.Options{Metrics: "127.0.0.1:0", Log: slog.New(slog.NewTextHandler(log, nil))})
	v.work(t)
	finish(t, v.client(t), tiny(t, 3))
	response := got(http.Get(regexp.MustCompile(`http://\S+`).FindString(string(got(os.ReadFile(log.Name()))(t)))))(t) //nolint:bodyclose // on the next line
	defer response.Body.Close()
	page := string(got(io.ReadAll(response.Body))(t))
	for _, line := range []string{"poda_cells_recorded_total 3", "poda_leader 1", "poda_workers 1", "poda_cells_left 0"} {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Errorf("no line %q in\n%s", line, page)
		}
	}
}
