package coordinator_test

import (
	"crypto/tls"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// everyMethod returns the path of each call that the protos define, so that a new one cannot be left unguarded.
func everyMethod() (paths []string) {
	protoregistry.GlobalFiles.RangeFilesByPackage("poda.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				paths = append(paths, "/"+string(service.FullName())+"/"+string(service.Methods().Get(j).Name()))
			}
		}
		return true
	})
	return paths
}

func TestToken(t *testing.T) {
	v := startVoter(t, coordinator.Options{})
	conn := got(grpc.NewClient("passthrough:///"+v.Address(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy()))(t)
	defer conn.Close()
	token := strings.TrimSpace(string(got(os.ReadFile(v.path(coordinator.TokenFile)))(t)))
	call := func(method string, header ...string) error {
		return conn.Invoke(metadata.AppendToOutgoingContext(t.Context(), header...), method, new(pb.ListBlobsRequest), new(pb.ListBlobsRequest))
	}
	if len(everyMethod()) < 18 {
		t.Fatalf("found only %v", everyMethod())
	}
	for _, method := range everyMethod() {
		wantCode(t, call(method), codes.Unauthenticated, "token")
		for _, wrong := range []string{"Bearer", "Bearer " + token[1:], "Bearer " + token + "A", "Basic " + token, token} {
			wantCode(t, call(method, "authorization", wrong), codes.Unauthenticated, "token")
		}
		if strings.Contains(method, "PeerService") {
			wantCode(t, call(method, "authorization", "Bearer "+token), codes.PermissionDenied, "peer.json")
		}
	}
	v.conn(t) // waits for the election
	check(t, call(pb.StudyService_ListStudies_FullMethodName, "authorization", "Bearer "+token))
	got(healthpb.NewHealthClient(conn).Check(t.Context(), new(healthpb.HealthCheckRequest)))(t)

	for _, name := range []string{coordinator.TokenFile, coordinator.JoinFile, coordinator.PeerFile} {
		if mode := got(os.Stat(v.path(name)))(t).Mode(); mode.Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
}

func TestStrangersMaySendLittle(t *testing.T) {
	v := startVoter(t, coordinator.Options{})
	conn := got(grpc.NewClient("passthrough:///"+v.Address(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy()))(t)
	defer conn.Close()
	large := &healthpb.HealthCheckRequest{Service: strings.Repeat("x", 1<<20)}
	_, err := healthpb.NewHealthClient(conn).Check(t.Context(), large)
	wantCode(t, err, codes.Unavailable, "") // and not NotFound, which would mean that it was read
}

func TestOtherPeoplesFilesAreLeftAlone(t *testing.T) {
	for _, name := range []string{"token", "ca.pem", "join.json", "store.json", "snapshots", "blobs"} {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("{}"), 0o600))
		_, err := coordinator.Start(t.Context(), coordinator.Options{Dir: dir, Listen: "127.0.0.1:0"})
		if !errors.Is(err, coordinator.ErrNoStore) || len(got(os.ReadDir(dir))(t)) != 1 || string(got(os.ReadFile(filepath.Join(dir, name)))(t)) != "{}" {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// raftAnswers reports whether Raft itself answers a connection, which it shows by
// rejecting a request of no fields, where anyone else is cut off.
func raftAnswers(v voter, id string, config *tls.Config) bool {
	config = config.Clone()
	config.NextProtos = []string{"poda-raft/" + id}
	conn, err := tls.Dial("tcp", v.Address(), config)
	if err != nil {
		return false
	}
	defer conn.Close()
	const requestVote, emptyMap = 1, 0x80
	if _, err = conn.Write([]byte{requestVote, emptyMap}); err == nil {
		_, err = io.ReadFull(conn, make([]byte, 1))
	}
	return err == nil
}

func TestCertificates(t *testing.T) {
	v := startVoter(t, coordinator.Options{})
	joinFile, peerFile := got(wire.ReadJoinFile(v.path(coordinator.JoinFile)))(t), got(wire.ReadJoinFile(v.path(coordinator.PeerFile)))(t)
	member, foreign := got(peerFile.PeerTLS())(t), got(got(wire.NewCluster())(t).PeerTLS())(t)
	impostor := joinFile.TLS()
	impostor.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &foreign.Certificates[0], nil }

	if !raftAnswers(v, v.ID(), member) {
		t.Error("Raft does not answer a coordinator")
	}
	if raftAnswers(v, v.ID(), joinFile.TLS()) || raftAnswers(v, v.ID(), impostor) || raftAnswers(v, "another", member) {
		t.Error("Raft answers a worker, another cluster's coordinator, or a call for another member")
	}
	_, err := coordinator.Start(t.Context(), coordinator.Options{Dir: t.TempDir(), Listen: "127.0.0.1:0", PeerFile: v.path(coordinator.JoinFile)})
	if !errors.Is(err, wire.ErrNoKey) {
		t.Errorf("joining with join.json gave %v", err)
	}
	_, err = pb.NewPeerServiceClient(v.conn(t)).AddVoter(t.Context(), &pb.AddVoterRequest{Id: "worker", Address: v.Address()})
	wantCode(t, err, codes.PermissionDenied, "peer.json")
	if members := got(v.client(t).Cluster(t.Context()))(t).Coordinators; len(members) != 1 {
		t.Errorf("the cluster has become %v", members)
	}

	stranger := got(wire.Dial(v.Address(), joinFile.Token, foreign))(t) // it must not hand its token to a server that it does not know
	defer stranger.Close()
	_, err = pb.NewStudyServiceClient(stranger).ListStudies(t.Context(), new(pb.ListStudiesRequest))
	wantCode(t, err, codes.Unavailable, "certificate")
}
