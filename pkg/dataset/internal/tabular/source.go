package tabular

import (
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
)

// A compressed file may grow to freeExpansion bytes, and beyond that to so many times its size.
const (
	freeExpansion = 64 << 20
	gzipRatio     = 500
	workbookRatio = 100
)

// A source counts, and may hash, the bytes of a file as they are read.
type source struct {
	name       string
	file       *os.File
	hash       hash.Hash
	read, size int64
}

func openSource(path string, checksum bool) (*source, error) {
	s := &source{name: "standard input", file: os.Stdin}
	if checksum {
		s.hash = sha256.New()
	}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, withoutPath(err))
		}
		s.name, s.file = path, file
	}
	if info, err := s.file.Stat(); err == nil && info.Mode().IsRegular() {
		s.size = info.Size()
	}
	return s, nil
}

// withoutPath leaves the cause, as every message starts with the file's name already.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.file.Read(p)
	s.read += int64(n)
	if s.hash != nil {
		s.hash.Write(p[:n])
	}
	return n, withoutPath(err)
}

func (s *source) close() {
	if s.file != os.Stdin {
		_ = s.file.Close()
	}
}

// content is the file's bytes, unpacked if they are gzipped.
func (s *source) content() (*bufio.Reader, error) {
	const buffer = 64 << 10
	raw := bufio.NewReaderSize(s, buffer)
	magic, err := raw.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) != "\x1f\x8b" {
		return raw, nil
	}
	unpacked, err := gzip.NewReader(raw)
	if err != nil {
		return nil, damagedGzip(err)
	}
	return bufio.NewReaderSize(&expansion{from: unpacked, source: s}, buffer), nil
}

// An expansion stops a gzip stream that grows out of all proportion. Its first error is final.
type expansion struct {
	from   io.Reader
	source *source
	size   int64
	err    error
}

func (e *expansion) Read(p []byte) (n int, _ error) {
	if e.err != nil {
		return 0, e.err
	}
	n, e.err = e.from.Read(p)
	e.size += int64(n)
	if e.err != nil && !errors.Is(e.err, io.EOF) {
		e.err = damagedGzip(e.err)
	} else if e.size > max(freeExpansion, gzipRatio*e.source.read) {
		e.err = fmt.Errorf("the gzip data expands more than %d times; if the file is sound, unpack it first", gzipRatio)
	}
	return n, e.err
}

// damagedGzip does not wrap err, which may be an EOF that must not pass for the end of the data.
func damagedGzip(err error) error {
	return errors.New("the gzip data is damaged or cut short: " + err.Error())
}
