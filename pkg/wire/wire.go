// Package wire is how poda's processes talk: the conversions to and from protobuf,
// the join file, the link that finds the leader, and the transfer of blobs.
package wire

import (
	"crypto/sha256"
	"encoding/binary"
	"math"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/result"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// Protocol is the version of the conversation between a worker and the leader.
const Protocol = 1

// Sizes of messages, in bytes.
const (
	BatchBytes = 1 << 20   // of a blob's chunk, and about that of a batch of records
	MaxDetail  = 120 << 20 // of one cell's result
	MaxMessage = 128 << 20
)

var statuses = [...]cell.Status{
	pb.CellStatus_CELL_STATUS_UNSPECIFIED: result.Missing,
	pb.CellStatus_CELL_STATUS_OK:          cell.OK,
	pb.CellStatus_CELL_STATUS_DIVERGED:    cell.Diverged,
	pb.CellStatus_CELL_STATUS_FAILED:      cell.Failed,
}

// FromRecord returns a record's message, which shares its Detail.
func FromRecord(r result.Record) *pb.Record {
	m := &pb.Record{
		Message: r.Message, TrainError: present(r.TrainError), ValidationError: present(r.ValidationError), TestError: present(r.TestError),
		TestWrong: int64(r.TestWrong), TestRows: int64(r.TestRows),
		Neurons: int32(r.Neurons), Weights: int32(r.Weights), Epochs: int32(r.Epochs),
		Detail: r.Detail, Worker: r.Worker, CodePath: r.CodePath, Seconds: r.Seconds,
	}
	for status, name := range statuses {
		if name == r.Status {
			m.Status = pb.CellStatus(status)
		}
	}
	return m
}

// ToRecord undoes FromRecord. A status that it does not know reads as missing.
func ToRecord(m *pb.Record) result.Record {
	r := result.Record{Worker: m.Worker, CodePath: m.CodePath, Seconds: m.Seconds}
	r.Detail, r.Summary = m.Detail, cell.Summary{
		Message: m.Message, TrainError: orNaN(m.TrainError), ValidationError: orNaN(m.ValidationError), TestError: orNaN(m.TestError),
		TestWrong: int(m.TestWrong), TestRows: int(m.TestRows),
		Neurons: int(m.Neurons), Weights: int(m.Weights), Epochs: int(m.Epochs),
	}
	if uint(m.Status) < uint(len(statuses)) {
		r.Status = statuses[m.Status]
	}
	return r
}

func present(v float64) *float64 {
	if math.IsNaN(v) {
		return nil
	}
	return &v
}

func orNaN(p *float64) float64 {
	if p == nil {
		return math.NaN()
	}
	return *p
}

// Digest sums up what a cell computed, whoever computed it. Protobuf's own bytes are not canonical.
func Digest(m *pb.Record) uint64 {
	text := make([]byte, 0, 128)
	for _, v := range []int64{int64(m.Status), m.TestWrong, m.TestRows, int64(m.Neurons), int64(m.Weights), int64(m.Epochs)} {
		text = binary.LittleEndian.AppendUint64(text, uint64(v))
	}
	for _, v := range []*float64{m.TrainError, m.ValidationError, m.TestError} {
		text = binary.LittleEndian.AppendUint64(text, math.Float64bits(orNaN(v)))
	}
	h := sha256.New()
	h.Write(text)
	h.Write(m.Detail)
	return binary.LittleEndian.Uint64(h.Sum(text[:0]))
}

// AddCell appends a cell to a list, in the last group if that is its study's.
func AddCell(list []*pb.Cells, study string, index uint32) []*pb.Cells {
	if len(list) == 0 || list[len(list)-1].Study != study {
		list = append(list, &pb.Cells{Study: study})
	}
	last := list[len(list)-1]
	last.Indices = append(last.Indices, index)
	return list
}

// RecordBytes returns roughly how much of a message a record takes.
func RecordBytes(m *pb.Record) int { return 128 + len(m.Message) + len(m.Detail) }
