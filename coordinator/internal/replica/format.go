package replica

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"google.golang.org/protobuf/proto"

	"github.com/poda-mlp/poda/coordinator/internal/ledger"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// A frame is the format's version in one byte, a protobuf message, and the CRC-32C of both.
// A log entry is one frame. A snapshot is frames, each after its length as a varint, and then a zero.

const maxFrame = 1 << 30

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var errChecksum = errors.New("wrong checksum")

func frame(m proto.Message) ([]byte, error) {
	data, err := proto.MarshalOptions{}.MarshalAppend([]byte{Format}, m)
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli)), err
}

// unframe returns a frame's message.
func unframe(data []byte) ([]byte, error) {
	end := len(data) - crc32.Size
	if end < 1 || crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, errChecksum
	}
	if data[0] > Format {
		return nil, fmt.Errorf("format %d is of a newer poda; this one reads format %d", data[0], Format)
	}
	return data[1:end], nil
}

func decodeCommand(data []byte) (*pb.Command, error) {
	message, err := unframe(data)
	if err != nil {
		return nil, err
	}
	c := new(pb.Command)
	if err := proto.Unmarshal(message, c); err != nil {
		return nil, err
	}
	if c.Kind == nil {
		return nil, ledger.ErrUnknownCommand
	}
	return c, nil
}

// A checkedLog keeps a checksum in each entry's extensions. It covers what frames do
// not: Raft's own entries, and every entry's place, term and type.
type checkedLog struct{ *raftboltdb.BoltStore }

func entrySum(index uint64, e *raft.Log) []byte {
	head := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64([]byte{byte(e.Type)}, index), e.Term)
	return binary.LittleEndian.AppendUint32(nil, crc32.Update(crc32.Checksum(head, castagnoli), castagnoli, e.Data))
}

func (l *checkedLog) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

func (l *checkedLog) StoreLogs(entries []*raft.Log) error {
	summed := make([]*raft.Log, len(entries))
	for i, entry := range entries {
		summed[i] = new(*entry)
		summed[i].Extensions = entrySum(entry.Index, entry)
	}
	return l.BoltStore.StoreLogs(summed)
}

func (l *checkedLog) GetLog(index uint64, entry *raft.Log) error {
	if err := l.BoltStore.GetLog(index, entry); err != nil {
		return err
	}
	if entry.Index != index || !bytes.Equal(entry.Extensions, entrySum(index, entry)) {
		return errChecksum
	}
	entry.Extensions = nil
	return nil
}

func writeSnapshot(w io.Writer, items []*pb.SnapshotItem) (size int64, err error) {
	for _, item := range items {
		data, err := frame(item)
		if err != nil {
			return 0, err
		}
		n, err := w.Write(append(binary.AppendUvarint(nil, uint64(len(data))), data...))
		if err != nil {
			return 0, err
		}
		size += int64(n)
	}
	_, err = w.Write([]byte{0})
	return size, err
}

// readSnapshot calls each with the message of every frame, which is valid during the call.
func readSnapshot(source io.Reader, each func(message []byte) error) error {
	r := bufio.NewReader(source)
	var data []byte
	for {
		size, err := binary.ReadUvarint(r)
		switch {
		case err != nil:
			return fmt.Errorf("the snapshot is cut short: %w", err)
		case size == 0:
			return nil
		case size > maxFrame:
			return errors.New("the snapshot has an item of impossible length")
		}
		data = append(data[:0], make([]byte, size)...)
		if _, err := io.ReadFull(r, data); err != nil {
			return fmt.Errorf("the snapshot is cut short: %w", err)
		}
		message, err := unframe(data)
		if err == nil {
			err = each(message)
		}
		if err != nil {
			return err
		}
	}
}
