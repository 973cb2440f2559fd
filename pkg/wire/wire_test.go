package wire_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

func ExampleDigest() {
	r := result.Record{Result: cell.Result{Summary: cell.Summary{Status: cell.OK, Neurons: 4}}, Worker: "one"}
	first := wire.Digest(wire.FromRecord(r))
	r.Worker = "another"
	fmt.Println(first == wire.Digest(wire.FromRecord(r)))
	r.Neurons = 5
	fmt.Println(first == wire.Digest(wire.FromRecord(r)))
	// Output:
	// true
	// false
}

// The fields are found by reflection, so one that is added to a summary cannot be left off the wire.
func TestEveryFieldTravelsAndCounts(t *testing.T) {
	base := result.Record{Result: cell.Result{Summary: cell.Summary{Status: cell.OK}, Detail: []byte{1}}, Worker: "w", CodePath: "go", Seconds: 0.5}
	values := map[reflect.Kind][]any{
		reflect.Int:     {cell.WorstEpochs},
		reflect.Float64: {0.1, math.Inf(1), math.NaN()},
		reflect.String:  {string(cell.Diverged), string(cell.Failed)},
	}
	for field := range reflect.TypeFor[cell.Summary]().Fields() {
		if values[field.Type.Kind()] == nil {
			t.Fatalf("this test has no values for %s", field.Name)
		}
		for _, v := range values[field.Type.Kind()] {
			r, back := base, new(pb.Record)
			reflect.ValueOf(&r.Summary).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(v).Convert(field.Type))
			data, err := proto.Marshal(wire.FromRecord(r))
			if err := errors.Join(err, proto.Unmarshal(data, back)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(r, wire.ToRecord(back), cmpopts.EquateNaNs()); diff != "" {
				t.Errorf("%s = %v:\n%s", field.Name, v, diff)
			}
			if same := wire.Digest(back) == wire.Digest(wire.FromRecord(base)); same != (field.Name == "Message") {
				t.Errorf("%s = %v: the digest is the same: %v", field.Name, v, same)
			}
		}
	}
}

func joinText(t *testing.T, addresses ...string) string {
	j, err := wire.NewCluster()
	j.Addresses = addresses
	text, failure := json.MarshalIndent(j, "", " ")
	if err := errors.Join(err, failure); err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, path, text string) string {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadJoinFile(t *testing.T) {
	sound := joinText(t, "node:1")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sound) // as PowerShell redirects
	for text, want := range map[string]string{
		sound: "",
		wide:  "",
		"\ufeff" + strings.ReplaceAll(sound, "\n", "\r\n"): "",
		sound[:len(sound)/2]: "unexpected EOF",
		"":                   "is not a join.json",
		joinText(t):          "no addresses",
		joinText(t, "node"):  `"node" is not HOST:PORT`,
		strings.Replace(sound, `"format": 1`, `"format": 2`, 1):   "newer poda",
		strings.Replace(sound, `"token": "`, `"token": "\n`, 1):   "token",
		strings.Replace(sound, "BEGIN CERTIFICATE", "BEGIN X", 1): "not a certificate",
	} {
		j, err := wire.ReadJoinFile(write(t, filepath.Join(t.TempDir(), "join.json"), text))
		if want == "" && (err != nil || j.Addresses[0] != "node:1") || want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

// The attempts here make no call, so nothing is dialled.
func TestLinkLooksForTheLeader(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "join.json"), joinText(t, "a:1", "b:1"))
	link, err := wire.NewLink(path, false)
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	down := status.New(codes.Unavailable, "down")
	hint, _ := down.WithDetails(&pb.Coordinator{Address: "hinted:1"})
	var tried []string
	err = link.Call(t.Context(), func(_ context.Context, conn grpc.ClientConnInterface) error {
		switch tried = append(tried, strings.TrimPrefix(conn.(*grpc.ClientConn).Target(), "passthrough:///")); len(tried) {
		case 2:
			return hint.Err()
		case 3:
			write(t, path, joinText(t, "moved:1"))
		case 4:
			return status.Error(codes.NotFound, "no such study")
		}
		return down.Err()
	})
	if got := strings.Join(tried, " "); got != "a:1 b:1 hinted:1 moved:1" || status.Code(err) != codes.NotFound || err.Error() != "no such study" {
		t.Errorf("tried %s, and got %v", got, err)
	}

	link.Patience = time.Millisecond
	err = link.Call(t.Context(), func(context.Context, grpc.ClientConnInterface) error { return down.Err() })
	if status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "moved:1: down") {
		t.Error(err)
	}
}
