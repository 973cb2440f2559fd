//go:build linux

package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/binarylog"
	logpb "google.golang.org/grpc/binarylog/grpc_binarylog_v1"
	"google.golang.org/protobuf/proto"

	"github.com/poda-mlp/poda/pkg/cli"
	"github.com/poda-mlp/poda/pkg/prune"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// The environment of a process that a test starts.
const (
	nameVariable    = "PODA_FAULTS_NAME"    // makes the test binary poda
	witnessVariable = "PODA_FAULTS_WITNESS" // the URL that it reports to
	flockVariable   = "PODA_FAULTS_FLOCK"   // the errno of every flock, which then locks nothing
	tapVariable     = "GRPC_BINARY_LOG_FILTER=poda.v1.WorkerService/Work,poda.v1.StudyService/SubmitStudy"
)

var slow = flag.Bool("slow", false, "also run the tests that take minutes or gigabytes")

func TestMain(m *testing.M) {
	prune.Register("gated", "removes the first neuron, when the test lets it", prune.Neurons, gated{})
	if os.Getenv(nameVariable) == "" {
		must(flag.Set("test.parallel", "8")) // the tests mostly wait; the command line still overrides it
		m.Run()
		return
	}
	if errno, err := strconv.Atoi(os.Getenv(flockVariable)); err == nil {
		breakFlock(uint32(errno))
	}
	binarylog.SetSink(new(tap))
	cli.Main()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// tell reports an event to the test, if one listens, and waits for its answer.
func tell(ctx context.Context, e event) (order, error) {
	url := os.Getenv(witnessVariable)
	if url == "" {
		return proceed, nil
	}
	e.Process = os.Getenv(nameVariable)
	body, err := json.Marshal(e)
	must(err)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	must(err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return proceed, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return order(answer), err
}

// gated is a user's method that asks the test before its first cut.
type gated struct{}

var hoard []byte

func (gated) Score(dst []float64, v *prune.View) (err error) {
	what := proceed
	if v.Step == 1 {
		what, err = tell(v.Context(), event{Kind: cellStarted, Seed: v.Seed})
	}
	switch what {
	case doPanic:
		panic("as the test ordered")
	case doHang:
		select {}
	case doEatMemory:
		must(unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: 16 << 30, Max: 16 << 30}))
		hoard = make([]byte, 32<<30) // beyond the limit, so that no real memory is touched
	}
	for j := range dst {
		if dst[j] = float64(j); what == doMiscompute {
			dst[j] = -dst[j]
		}
	}
	return err
}

// A tap gets what a coordinator receives, before it acts on it, and what it has sent.
type tap struct{ methods sync.Map } // by call

func (*tap) Close() error { return nil }

func (t *tap) Write(entry *logpb.GrpcLogEntry) error {
	if entry.Logger != logpb.GrpcLogEntry_LOGGER_SERVER {
		return nil
	}
	if header := entry.GetClientHeader(); header != nil {
		t.methods.Store(entry.CallId, header.MethodName)
	}
	method, _ := t.methods.Load(entry.CallId)
	working := method == pb.WorkerService_Work_FullMethodName
	received, sent := entry.Type == logpb.GrpcLogEntry_EVENT_TYPE_CLIENT_MESSAGE, entry.Type == logpb.GrpcLogEntry_EVENT_TYPE_SERVER_MESSAGE
	e := event{Stream: fmt.Sprint(os.Getpid(), "/", entry.CallId)}
	switch {
	case received && !working:
		e.Kind = submitReceived
	case received:
		var m pb.WorkRequest
		must(proto.Unmarshal(entry.GetMessage().Data, &m))
		for _, group := range m.Results {
			for _, r := range group.Records {
				e.Kind = resultsReceived
				e.Results = append(e.Results, attempt{int(r.Index), r.Record.Seconds, r.Record.Status == pb.CellStatus_CELL_STATUS_FAILED})
			}
		}
	case sent && working:
		var m pb.WorkResponse
		must(proto.Unmarshal(entry.GetMessage().Data, &m))
		if e.Acknowledged = int(m.Acknowledged); e.Acknowledged > 0 {
			e.Kind = ackSent
		}
	}
	if e.Kind != "" {
		_, err := tell(context.Background(), e)
		must(err)
	}
	return nil
}

// breakFlock makes this process see storage without locks: flock returns errno and does nothing.
func breakFlock(errno uint32) {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the system call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_FLOCK, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | errno},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // the two calls must come from one thread
	defer runtime.UnlockOSThread()
	must(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, failure := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); failure != 0 {
		panic(failure)
	}
}
