package coordinator

import (
	"context"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/poda-mlp/poda/coordinator/internal/ledger"
	"github.com/poda-mlp/poda/coordinator/internal/replica"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

const watchInterval = 100 * time.Millisecond

func (s services) GetStudy(ctx context.Context, request *pb.GetStudyRequest) (*pb.GetStudyResponse, error) {
	l, err := s.lead(ctx)
	if err != nil {
		return nil, err
	}
	d, err := l.definition(request.Id)
	if err != nil {
		return nil, err
	}
	progress, err := l.progress(d.Id)
	return &pb.GetStudyResponse{Study: progress, Yaml: d.Yaml}, err
}

func (s services) ListStudies(ctx context.Context, request *pb.ListStudiesRequest) (*pb.ListStudiesResponse, error) {
	l, err := s.lead(ctx)
	if err != nil {
		return nil, err
	}
	all := l.definitions(func(*ledger.Study) bool { return true })
	listed, next, err := page(all, (*pb.Definition).GetId, request.PageSize, request.PageToken)
	response := &pb.ListStudiesResponse{NextPageToken: next}
	for _, d := range listed {
		if progress, err := l.progress(d.Id); err == nil { // else it has just been deleted
			response.Studies = append(response.Studies, progress)
		}
	}
	return response, err
}

func (s services) WatchStudy(request *pb.WatchStudyRequest, stream pb.StudyService_WatchStudyServer) error {
	l, err := s.lead(stream.Context())
	if err != nil {
		return err
	}
	var last *pb.Study
	for id := request.Id; ; id = last.Id {
		l.mu.Lock()
		ended := l.ended
		l.mu.Unlock()
		now, err := l.progress(id)
		if err == nil && !proto.Equal(now, last) {
			err = stream.Send(&pb.WatchStudyResponse{Study: now})
		}
		if last = now; err != nil || now.State != pb.StudyState_STUDY_STATE_RUNNING {
			return err
		}
		select {
		case <-ended:
		case <-time.After(watchInterval):
		case <-l.ctx.Done():
			return replica.ErrNotLeader
		case <-stream.Context().Done():
			return stream.Context().Err()
		}
	}
}

// leadStudy is lead, and finds the study that a request names.
func (s services) leadStudy(ctx context.Context, id string) (*leader, *plan, error) {
	l, err := s.lead(ctx)
	if err != nil {
		return nil, nil, err
	}
	p, err := l.find(id)
	return l, p, err
}

// scan calls use with the cells from start to end that have ended, about a message of them at a time.
func (l *leader) scan(ctx context.Context, p *plan, start, end int, use func([]*pb.CellRecord) error) error {
	const step = 2048
	for cells := make([]uint32, 0, step); start < end; cells = cells[:0] {
		for i := start; i < min(end, start+step); i++ {
			cells = append(cells, uint32(i))
		}
		records, err := l.records(ctx, p.definition, cells)
		if err != nil {
			return err
		}
		var ended []*pb.CellRecord
		for j, record := range records {
			if record != nil {
				ended = append(ended, &pb.CellRecord{Index: cells[j], Record: record})
			}
		}
		if start += len(records); len(ended) > 0 {
			if err := use(ended); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (s services) ReadRecords(request *pb.ReadRecordsRequest, stream pb.StudyService_ReadRecordsServer) error {
	l, p, err := s.leadStudy(stream.Context(), request.Id)
	if err != nil {
		return err
	}
	return l.scan(stream.Context(), p, int(request.Start), p.Len(), func(records []*pb.CellRecord) error {
		return stream.Send(&pb.ReadRecordsResponse{Records: records})
	})
}

func (s services) ListCells(ctx context.Context, request *pb.ListCellsRequest) (*pb.ListCellsResponse, error) {
	l, p, err := s.leadStudy(ctx, request.Id)
	if err != nil {
		return nil, err
	}
	size, err := pageSize(request.PageSize)
	if err != nil {
		return nil, err
	}
	start := 0
	if request.PageToken != "" {
		if start, err = strconv.Atoi(request.PageToken); err != nil || start < 0 || start >= p.Len() {
			return nil, status.Error(codes.InvalidArgument, "page_token is not one that ListCells gave for this study")
		}
	}
	response, end := new(pb.ListCellsResponse), min(start+size, p.Len())
	if end < p.Len() {
		response.NextPageToken = strconv.Itoa(end)
	}
	for i := start; i < end; i++ {
		row := p.Row(i)
		response.Cells = append(response.Cells, &pb.Cell{Index: uint32(i), Dataset: row.Dataset, Method: row.Method, Replicate: int32(row.Replicate)})
	}
	return response, l.scan(ctx, p, start, end, func(records []*pb.CellRecord) error {
		for _, r := range records {
			r.Record.Detail = nil
			response.Cells[int(r.Index)-start].Record = r.Record
		}
		return nil
	})
}
