package coordinator

import (
	"context"
	"encoding/json"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

func (s services) GetAnalysis(ctx context.Context, request *pb.GetAnalysisRequest) (*pb.GetAnalysisResponse, error) {
	l, p, err := s.leadStudy(ctx, request.Id)
	if err != nil {
		return nil, err
	}
	s.analysing.Lock() // one table in memory, and one core taken from the workers' traffic
	defer s.analysing.Unlock()
	table, err := result.NewTable(p.study)
	if err != nil {
		return nil, err
	}
	err = l.scan(ctx, p, 0, p.Len(), func(records []*pb.CellRecord) error {
		for _, r := range records {
			if err := table.Add(int(r.Index), wire.ToRecord(r.Record)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	verdicts, err := analysis.Study(table)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(verdicts)
	if err != nil {
		return nil, err
	}
	response := &pb.GetAnalysisResponse{Analysis: new(structpb.Struct)}
	return response, response.Analysis.UnmarshalJSON(text)
}
