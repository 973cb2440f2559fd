package coordinator

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// serveBlobs lets a call through if this coordinator leads, or the caller is another, for which l is nil.
func (s services) serveBlobs(ctx context.Context) (l *leader, err error) {
	if callerOf(ctx).peer {
		return nil, nil
	}
	return s.lead(ctx)
}

func (s services) StatBlob(ctx context.Context, request *pb.StatBlobRequest) (*pb.StatBlobResponse, error) {
	if _, err := s.serveBlobs(ctx); err != nil {
		return nil, err
	}
	size, whole, err := s.blobs.Stat(request.Sha256)
	return &pb.StatBlobResponse{Size: size, Complete: whole}, err
}

func (s services) UploadBlob(stream pb.BlobService_UploadBlobServer) error {
	if _, err := s.serveBlobs(stream.Context()); err != nil {
		return err
	}
	first, err := stream.Recv()
	if errors.Is(err, io.EOF) {
		return status.Error(codes.InvalidArgument, "the upload has no message")
	} else if err != nil {
		return err
	}
	data := wire.ChunkReader(first.Data, func() ([]byte, error) {
		m, err := stream.Recv()
		return m.GetData(), err
	})
	if err := s.blobs.Write(stream.Context(), first.Sha256, first.Offset, data); err != nil {
		return err
	}
	return stream.SendAndClose(new(pb.UploadBlobResponse))
}

func (s services) DownloadBlob(request *pb.DownloadBlobRequest, stream pb.BlobService_DownloadBlobServer) error {
	ctx := stream.Context()
	l, err := s.serveBlobs(ctx)
	if err != nil {
		return err
	}
	_, whole, err := s.blobs.Stat(request.Sha256)
	switch {
	case err != nil:
		return err
	case request.Offset < 0:
		return status.Error(codes.InvalidArgument, "offset is negative")
	case l != nil && (!whole || request.Verify):
		err = l.restore(ctx, request.Sha256)
	case request.Verify:
		err = s.dropIfDamaged(request.Sha256)
	}
	if err != nil {
		return err
	}
	f, err := s.blobs.Open(request.Sha256)
	if err != nil {
		return err
	}
	defer f.Close()
	select {
	case s.transfers <- struct{}{}:
		defer func() { <-s.transfers }()
	case <-ctx.Done():
		return ctx.Err()
	}
	w := wire.ChunkWriter(func(data []byte) error { return stream.Send(&pb.DownloadBlobResponse{Data: data}) })
	_, err = io.CopyBuffer(w, io.NewSectionReader(f, request.Offset, 1<<62), make([]byte, wire.BatchBytes/2))
	return err
}

func (s services) ListBlobs(_ *pb.ListBlobsRequest, stream pb.PeerService_ListBlobsServer) error {
	hashes, err := s.blobs.List()
	if err != nil {
		return err
	}
	for some := range slices.Chunk(hashes, hashesPerMessage) {
		if err := stream.Send(&pb.ListBlobsResponse{Sha256: some}); err != nil {
			return err
		}
	}
	return nil
}

func (s services) RemoveBlobs(_ context.Context, request *pb.RemoveBlobsRequest) (*pb.RemoveBlobsResponse, error) {
	_, err := s.blobs.Remove(request.Sha256, request.KeepRecent)
	return new(pb.RemoveBlobsResponse), err
}

// A lostError says that no coordinator has a sound copy of a blob.
type lostError struct{ path string }

func (e *lostError) Error() string {
	return e.path + " is missing or damaged, and there is no sound copy"
}

func (e *lostError) Unwrap() error { return fs.ErrNotExist }
