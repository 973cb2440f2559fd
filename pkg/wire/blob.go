package wire

import (
	"bufio"
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// Upload sends a coordinator whatever it lacks of a blob. Write must give the whole blob each time.
func Upload(ctx context.Context, conn grpc.ClientConnInterface, hash string, write func(io.Writer) error) (err error) {
	for range 3 {
		err = uploadRest(ctx, pb.NewBlobServiceClient(conn), hash, write)
		if code := status.Code(err); code != codes.DataLoss && code != codes.Aborted {
			break // those two mean that the part it had was damaged, or has grown
		}
	}
	return err
}

func uploadRest(ctx context.Context, blobs pb.BlobServiceClient, hash string, write func(io.Writer) error) error {
	stored, err := blobs.StatBlob(ctx, &pb.StatBlobRequest{Sha256: hash})
	if err != nil || stored.Complete {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := blobs.UploadBlob(ctx)
	if err != nil {
		return err
	}
	if err = stream.Send(&pb.UploadBlobRequest{Sha256: hash, Offset: stored.Size}); err == nil {
		w := bufio.NewWriterSize(&chunkWriter{stored.Size, func(data []byte) error { return stream.Send(&pb.UploadBlobRequest{Data: data}) }}, 64<<10)
		if err = write(w); err == nil {
			err = w.Flush()
		}
	}
	if err == nil || errors.Is(err, io.EOF) { // Send's way of saying that the answer holds the reason
		_, err = stream.CloseAndRecv()
	}
	return err
}

// ChunkWriter returns a writer that passes on what it is given in pieces of at most BatchBytes.
func ChunkWriter(send func([]byte) error) io.Writer { return &chunkWriter{send: send} }

type chunkWriter struct {
	skip int64
	send func([]byte) error
}

func (w *chunkWriter) Write(p []byte) (int, error) {
	n := int(min(w.skip, int64(len(p))))
	w.skip -= int64(n)
	for n < len(p) {
		end := min(n+BatchBytes, len(p))
		if err := w.send(p[n:end]); err != nil {
			return n, err
		}
		n = end
	}
	return n, nil
}

// Download returns a blob's bytes from the request's offset on. The caller checks them.
func Download(ctx context.Context, conn grpc.ClientConnInterface, request *pb.DownloadBlobRequest) (io.Reader, error) {
	stream, err := pb.NewBlobServiceClient(conn).DownloadBlob(ctx, request)
	return ChunkReader(nil, func() ([]byte, error) {
		m, err := stream.Recv()
		return m.GetData(), err
	}), err
}

// ChunkReader returns a reader of first and then of each piece that next gives.
func ChunkReader(first []byte, next func() ([]byte, error)) io.Reader {
	return &chunkReader{first, next}
}

type chunkReader struct {
	rest []byte
	next func() ([]byte, error)
}

func (r *chunkReader) Read(p []byte) (n int, err error) {
	for len(r.rest) == 0 {
		if r.rest, err = r.next(); err != nil {
			return 0, err
		}
	}
	n = copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// Each calls use with every message of a stream, until that ends or use fails.
func Each[M any](stream grpc.ServerStreamingClient[M], use func(*M) error) error {
	for {
		m, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(m)
		}
		if err != nil {
			return err
		}
	}
}
