// Package client submits studies to a coordinator, follows them and fetches their results.
// Every call finds the leader, and waits out an outage unless the link's Patience is set.
package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// ErrCancelled is what Follow returns for a study that was cancelled.
var ErrCancelled = errors.New("the study was cancelled")

// A Client is safe for concurrent use. Wherever it takes an id, a study's name will do.
type Client struct {
	*wire.Link
	// Arithmetic, if set, is the kind of floating point that its studies must use.
	Arithmetic string
	// MaxWorkers, if set, is the most workers that each of its studies may use.
	MaxWorkers int
}

// Dial returns a client of the cluster that a join file describes. It connects at the first call.
func Dial(joinFile string) (*Client, error) {
	link, err := wire.NewLink(joinFile, false)
	if err != nil {
		return nil, err
	}
	return &Client{Link: link}, nil
}

// BadInput reports whether a coordinator refused a call for what it was given: the study, the id or the token.
func BadInput(err error) bool {
	return slices.Contains([]codes.Code{codes.InvalidArgument, codes.NotFound, codes.Unauthenticated, codes.PermissionDenied}, status.Code(err))
}

// unary makes one call of a service on the leader.
func unary[S, Req, Res any](ctx context.Context, c *Client, service func(grpc.ClientConnInterface) S,
	method func(S, context.Context, Req, ...grpc.CallOption) (Res, error), request Req,
) (response Res, err error) {
	err = c.Call(ctx, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		response, err = method(service(conn), ctx, request)
		return err
	})
	return response, err
}

// Submit uploads the data that the cluster lacks and starts the study, reusing every
// cell that is recorded. The same study always gets the same id.
func (c *Client) Submit(ctx context.Context, s *study.Study) (id string, err error) {
	text, err := s.YAML()
	if err != nil {
		return "", err
	}
	request := &pb.SubmitStudyRequest{Yaml: string(text), RequestId: rand.Text(), Arithmetic: c.Arithmetic, MaxWorkers: uint32(c.MaxWorkers)}
	err = c.Call(ctx, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		for _, hash := range slices.Sorted(maps.Keys(s.Tables())) {
			err := wire.Upload(ctx, conn, hash, func(w io.Writer) error {
				_, err := s.Tables()[hash].WriteTo(w)
				return err
			})
			if err != nil {
				return err
			}
		}
		response, err := pb.NewStudyServiceClient(conn).SubmitStudy(ctx, request)
		id = response.GetStudy().GetId()
		return err
	})
	return id, err
}

// Follow calls update whenever a study's progress changes, until it ends. Failed
// cells are no error here: the last update counts them.
func (c *Client) Follow(ctx context.Context, id string, update func(Progress)) error {
	var last Progress
	err := c.Call(ctx, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		stream, err := pb.NewStudyServiceClient(conn).WatchStudy(ctx, &pb.WatchStudyRequest{Id: id})
		if err != nil {
			return err
		}
		return wire.Each(stream, func(m *pb.WatchStudyResponse) error {
			last = toProgress(m.Study)
			id = last.ID // a name may come to mean another study
			update(last)
			return nil
		})
	})
	if err == nil && last.State == Cancelled {
		return ErrCancelled
	}
	return err
}

func (c *Client) get(ctx context.Context, id string) (*pb.GetStudyResponse, error) {
	return unary(ctx, c, pb.NewStudyServiceClient, pb.StudyServiceClient.GetStudy, &pb.GetStudyRequest{Id: id})
}

// Study returns a submitted study, without its data.
func (c *Client) Study(ctx context.Context, id string) (*study.Study, error) {
	response, err := c.get(ctx, id)
	if err != nil {
		return nil, err
	}
	return study.Parse("study "+id, []byte(response.Yaml))
}

// Progress returns where a study stands.
func (c *Client) Progress(ctx context.Context, id string) (Progress, error) {
	response, err := c.get(ctx, id)
	return toProgress(response.GetStudy()), err
}

// Records calls each with every cell that has ended, once and in order of index.
func (c *Client) Records(ctx context.Context, id string, each func(index int, r result.Record) error) error {
	var next uint32
	return c.Call(ctx, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		stream, err := pb.NewStudyServiceClient(conn).ReadRecords(ctx, &pb.ReadRecordsRequest{Id: id, Start: next})
		if err != nil {
			return err
		}
		return wire.Each(stream, func(m *pb.ReadRecordsResponse) error {
			for _, r := range m.Records {
				if err := each(int(r.Index), wire.ToRecord(r.Record)); err != nil {
					return err
				}
				next = r.Index + 1
			}
			return nil
		})
	})
}

// Studies returns the progress of every study, the earliest first.
func (c *Client) Studies(ctx context.Context) ([]Progress, error) {
	studies := []Progress{}
	for request := (&pb.ListStudiesRequest{PageSize: 1000}); ; {
		page, err := unary(ctx, c, pb.NewStudyServiceClient, pb.StudyServiceClient.ListStudies, request)
		if err != nil {
			return nil, err
		}
		for _, s := range page.Studies {
			studies = append(studies, toProgress(s))
		}
		if request.PageToken = page.NextPageToken; request.PageToken == "" {
			slices.SortStableFunc(studies, func(a, b Progress) int { return a.Submitted.Compare(b.Submitted) })
			return studies, nil
		}
	}
}

// Cancel stops a study, if it runs, and returns where it stands.
func (c *Client) Cancel(ctx context.Context, id string) (Progress, error) {
	response, err := unary(ctx, c, pb.NewStudyServiceClient, pb.StudyServiceClient.CancelStudy, &pb.CancelStudyRequest{Id: id})
	return toProgress(response.GetStudy()), err
}

// Delete forgets a study that is not running, and returns the bytes that this freed.
func (c *Client) Delete(ctx context.Context, id string) (freed int64, err error) {
	p, err := c.Progress(ctx, id) // a retry by name would delete the submission before it, too
	if err != nil {
		return 0, err
	}
	response, err := unary(ctx, c, pb.NewStudyServiceClient, pb.StudyServiceClient.DeleteStudy, &pb.DeleteStudyRequest{Id: p.ID})
	if status.Code(err) == codes.NotFound {
		return 0, nil // by an attempt whose answer was lost
	}
	return response.GetFreedBytes(), err
}

// Cluster returns the coordinators and the connected workers.
func (c *Client) Cluster(ctx context.Context) (Cluster, error) {
	cluster := Cluster{Workers: []Worker{}}
	for request := (&pb.GetClusterRequest{PageSize: 1000}); ; {
		page, err := unary(ctx, c, pb.NewClusterServiceClient, pb.ClusterServiceClient.GetCluster, request)
		if err != nil {
			return Cluster{}, err
		}
		cluster.add(page)
		if request.PageToken = page.NextPageToken; request.PageToken == "" {
			return cluster, nil
		}
	}
}

// RemoveVoter takes the coordinator with this id or address out of its cluster. The link must be a peer's.
func (c *Client) RemoveVoter(ctx context.Context, id string) error {
	if _, err := unary(ctx, c, pb.NewPeerServiceClient, pb.PeerServiceClient.RemoveVoter, &pb.RemoveVoterRequest{Id: id}); err != nil {
		return fmt.Errorf("cannot remove %s: %w", id, err)
	}
	return nil
}
