package coordinator

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/poda-mlp/poda/coordinator/internal/blob"
	"github.com/poda-mlp/poda/coordinator/internal/ledger"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// A pack is a blob of results: this header, then each Record message followed by its
// CRC-32C. The ledger knows where each record ends, counted from the header's end.
const packHeader = "poda pack 1\n"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type packWriter struct {
	*pb.Pack
	data    []byte
	reports map[ledger.Key]report
}

func newPackWriter(arithmetic string) *packWriter {
	return &packWriter{&pb.Pack{Arithmetic: arithmetic}, []byte(packHeader), map[ledger.Key]report{}}
}

func (p *packWriter) add(key ledger.Key, r report) {
	start := len(p.data)
	p.data, _ = proto.MarshalOptions{}.MarshalAppend(p.data, r.record) // it has just been unmarshalled
	p.data = binary.LittleEndian.AppendUint32(p.data, crc32.Checksum(p.data[start:], castagnoli))
	p.Keys, p.Digests, p.Ends = append(p.Keys, key[:]...), append(p.Digests, r.digest), append(p.Ends, uint32(len(p.data)-len(packHeader)))
	p.reports[key] = r
}

// find returns the report that a pack has for a key. A nil pack has none.
func (p *packWriter) find(key ledger.Key) (r report, ok bool) {
	if p != nil {
		r, ok = p.reports[key]
	}
	return r, ok
}

// records returns the records of the first of a study's cells, as many as make about
// one message and at least one. That of a cell which has not ended is nil.
func (l *leader) records(ctx context.Context, d *pb.Definition, cells []uint32) (records []*pb.Record, err error) {
	if len(cells) == 0 {
		return nil, nil
	}
	var places []ledger.Location
	var slots []int
	var forgotten bool
	err = l.view(d.Id, func(s *ledger.State, st *ledger.Study) {
		for size := 0; size < wire.BatchBytes && len(records) < len(cells); {
			i := cells[len(records)]
			var record *pb.Record
			if failure := st.Failure(i); failure != nil {
				record = &pb.Record{Status: pb.CellStatus_CELL_STATUS_FAILED, Message: failure.Message, Worker: failure.Worker}
				size += wire.RecordBytes(record)
			} else if st.Done(i) {
				at, ok := s.Find(st.Arithmetic, cellKey(d, i))
				places, slots, size = append(places, at), append(slots, len(records)), size+int(at.End-at.Start)
				forgotten = forgotten || !ok
			}
			records = append(records, record)
		}
	})
	if err != nil {
		return nil, err
	}
	if forgotten { // by a leader that went down before it could reopen the study
		l.writing.Lock()
		defer l.writing.Unlock()
		return nil, cmp.Or(l.recount(), status.Error(codes.Unavailable, "some results were lost, and are being computed again"))
	}
	stored, err := l.readRecords(ctx, places)
	if errors.As(err, new(*lostError)) {
		if err := l.forget(l.lostPacks()); err != nil { // what damaged one may have damaged others
			return nil, err
		}
		return nil, status.Errorf(codes.DataLoss, "%v; running the study again computes the lost results", err)
	}
	for j, record := range stored {
		records[slots[j]] = record
	}
	return records, err
}

// readRecords reads each pack once, and each run of adjacent records in one piece.
func (l *leader) readRecords(ctx context.Context, places []ledger.Location) ([]*pb.Record, error) {
	order := make([]int, len(places))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		return cmp.Or(cmp.Compare(places[i].Pack, places[j].Pack), cmp.Compare(places[i].Start, places[j].Start))
	})
	records := make([]*pb.Record, len(places))
	for len(order) > 0 {
		hash, n := places[order[0]].Pack, 1
		for n < len(order) && places[order[n]].Pack == hash {
			n++
		}
		read := func() error { return l.readPack(hash, places, order[:n], records) }
		err := read()
		if err != nil {
			if err = l.restore(ctx, hash); err == nil {
				err = read()
			}
		}
		if err != nil {
			return nil, err
		}
		order = order[n:]
	}
	return records, nil
}

func (l *leader) readPack(hash string, places []ledger.Location, order []int, records []*pb.Record) error {
	const gap = 16 << 10 // reading past this much costs less than another call
	f, err := l.blobs.Open(hash)
	if err != nil {
		return err
	}
	defer f.Close()
	for len(order) > 0 {
		n := 1
		for n < len(order) && places[order[n]].Start <= places[order[n-1]].End+gap && places[order[n]].End-places[order[0]].Start <= wire.BatchBytes {
			n++
		}
		start := places[order[0]].Start
		data := make([]byte, places[order[n-1]].End-start)
		if _, err := f.ReadAt(data, int64(len(packHeader))+int64(start)); err != nil {
			return fmt.Errorf("%s: %w", f.Name(), err)
		}
		for _, i := range order[:n] {
			if records[i], err = decodeRecord(data[places[i].Start-start : places[i].End-start]); err != nil {
				return fmt.Errorf("%s: %w", f.Name(), err)
			}
		}
		order = order[n:]
	}
	return nil
}

func decodeRecord(data []byte) (*pb.Record, error) {
	end := len(data) - crc32.Size
	if crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, blob.ErrMismatch
	}
	record := new(pb.Record)
	return record, proto.Unmarshal(data[:end], record)
}
