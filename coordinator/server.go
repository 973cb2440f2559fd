package coordinator

import (
	"context"
	"errors"
	"io/fs"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	reflectionv1alpha "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/poda-mlp/poda/coordinator/internal/blob"
	"github.com/poda-mlp/poda/coordinator/internal/replica"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// services implements every gRPC service.
type services struct {
	*Coordinator
	pb.UnimplementedStudyServiceServer
	pb.UnimplementedClusterServiceServer
	pb.UnimplementedWorkerServiceServer
	pb.UnimplementedBlobServiceServer
	pb.UnimplementedPeerServiceServer
}

func (c *Coordinator) newServer(options []grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append(options,
		grpc.MaxRecvMsgSize(wire.MaxMessage),
		grpc.StaticStreamWindowSize(wire.Window), grpc.StaticConnWindowSize(wire.Window),
		grpc.ConnectionTimeout(wire.PingInterval),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 2 * wire.PingInterval, Timeout: 2 * wire.PingInterval}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: wire.PingInterval / 2, PermitWithoutStream: true}),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
			defer c.answer(&err)
			return handle(ctx, request)
		}),
		grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
			defer c.answer(&err)
			return handle(service, stream)
		}))...)
	s := services{Coordinator: c}
	pb.RegisterStudyServiceServer(server, s)
	pb.RegisterClusterServiceServer(server, s)
	pb.RegisterWorkerServiceServer(server, s)
	pb.RegisterBlobServiceServer(server, s)
	pb.RegisterPeerServiceServer(server, s)
	healthpb.RegisterHealthServer(server, c.health)
	described := reflection.ServerOptions{Services: server, DescriptorResolver: commented{commentedFiles}}
	reflectionv1.RegisterServerReflectionServer(server, reflection.NewServerV1(described))
	reflectionv1alpha.RegisterServerReflectionServer(server, reflection.NewServer(described)) //nolint:staticcheck // older grpcurl asks for this one
	return server
}

// answer, deferred, gives a handler's error its status code, and keeps a panic from ending the process.
func (c *Coordinator) answer(err *error) {
	if p := recover(); p != nil {
		c.log.Error("a call panicked", "panic", p, "stack", string(debug.Stack()))
		*err = status.Errorf(codes.Internal, "panic: %v", p)
	}
	if _, coded := status.FromError(*err); coded {
		return
	}
	code, is := codes.Internal, func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(*err, target) })
	}
	switch {
	case is(replica.ErrNotLeader, context.Canceled) || c.ctx.Err() != nil:
		*err = c.notLeading()
		return
	case is(context.DeadlineExceeded):
		code = codes.DeadlineExceeded
	case is(blob.ErrName, blob.ErrTooLarge):
		code = codes.InvalidArgument
	case is(blob.ErrOffset):
		code = codes.Aborted
	case is(blob.ErrMismatch):
		code = codes.DataLoss
	case is(fs.ErrNotExist):
		code = codes.NotFound
	case is(syscall.ENOSPC, syscall.EDQUOT):
		code = codes.ResourceExhausted
	}
	*err = status.Error(code, (*err).Error())
}

// notLeading tells a caller to try elsewhere, or later.
func (c *Coordinator) notLeading() error {
	if cause := context.Cause(c.ctx); c.local && cause != nil {
		return status.Error(codes.FailedPrecondition, cause.Error()) // there is no elsewhere
	}
	address := c.replica.Leader()
	if address == "" {
		return status.Error(codes.Unavailable, "this coordinator knows of no leader; one is elected while a majority of the coordinators is up")
	}
	s, _ := status.New(codes.Unavailable, "the leader is "+address).WithDetails(&pb.Coordinator{Address: address, Leader: true}) // fails only for OK
	return s.Err()
}

// lead returns the leader's state, having made sure that this coordinator still leads.
// It waits a moment for an election that it may win.
func (c *Coordinator) lead(ctx context.Context) (*leader, error) {
	c.mu.Lock()
	l, elected := c.leader, c.elected
	c.mu.Unlock()
	if l != nil {
		return l, c.replica.Verify()
	}
	if c.replica.Leader() == "" {
		select {
		case <-elected:
			return c.lead(ctx)
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
		}
	}
	return nil, replica.ErrNotLeader
}

// page returns the items after the token's key, which are sorted by it, and the next token.
func page[T any](items []T, key func(T) string, size int32, token string) ([]T, string, error) {
	n, err := pageSize(size)
	if err != nil {
		return nil, "", err
	}
	for len(items) > 0 && key(items[0]) <= token {
		items = items[1:]
	}
	if len(items) <= n {
		return items, "", nil
	}
	return items[:n], key(items[n-1]), nil
}

func pageSize(asked int32) (int, error) {
	switch {
	case asked < 0:
		return 0, status.Error(codes.InvalidArgument, "page_size is negative")
	case asked == 0:
		return 100, nil
	}
	return min(int(asked), 1000), nil
}

// commentedFiles are poda's descriptors with their comments, which generated code leaves out.
var commentedFiles = sync.OnceValue(func() *protoregistry.Files {
	var set descriptorpb.FileDescriptorSet
	files := new(protoregistry.Files)
	err := proto.Unmarshal(pb.Descriptors, &set)
	for _, described := range set.File {
		var file protoreflect.FileDescriptor
		if file, err = protodesc.NewFile(described, commented{func() *protoregistry.Files { return files }}); err == nil {
			err = files.RegisterFile(file)
		}
		if err != nil {
			break
		}
	}
	if err != nil {
		panic(err) // the build is inconsistent
	}
	return files
})

// commented resolves names among its own files first, and then among all that are linked in.
type commented struct{ files func() *protoregistry.Files }

func (c commented) FindFileByPath(path string) (protoreflect.FileDescriptor, error) {
	if file, err := c.files().FindFileByPath(path); err == nil {
		return file, nil
	}
	return protoregistry.GlobalFiles.FindFileByPath(path)
}

func (c commented) FindDescriptorByName(name protoreflect.FullName) (protoreflect.Descriptor, error) {
	if d, err := c.files().FindDescriptorByName(name); err == nil {
		return d, nil
	}
	return protoregistry.GlobalFiles.FindDescriptorByName(name)
}
