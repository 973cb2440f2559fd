package coordinator

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/coordinator/internal/blob"
	"github.com/poda-mlp/poda/coordinator/internal/ledger"
	"github.com/poda-mlp/poda/coordinator/internal/replica"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// Raft replicates the ledger, and this file the blobs that it cites: onto a majority
// before an entry cites them, and then in the background onto every coordinator.

const (
	hashesPerMessage = 10_000
	pushesPerPeer    = 4
	peerTimeout      = 5 * time.Second  // for calls that move no data
	sweepInterval    = 10 * time.Minute // between repairs, while nothing is known to be amiss
)

// peers holds the connections to other coordinators.
type peers struct {
	token string
	tls   *tls.Config

	mu    sync.Mutex
	conns map[string]*peerConn // by address
}

type peerConn struct {
	*grpc.ClientConn
	pushes chan struct{}
}

func (p *peers) dial(address string) (*peerConn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conns[address] == nil {
		conn, err := wire.Dial(address, p.token, p.tls)
		if err != nil {
			return nil, err
		}
		p.conns[address] = &peerConn{conn, make(chan struct{}, pushesPerPeer)}
	}
	return p.conns[address], nil
}

func (p *peers) close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		err = errors.Join(err, conn.Close())
	}
	return err
}

func (c *Coordinator) otherMembers() []replica.Member {
	return slices.DeleteFunc(c.replica.Members(), func(m replica.Member) bool { return m.ID == c.ID() })
}

func (l *leader) citedBlobs() (cited map[string]bool) {
	l.replica.View(func(s *ledger.State) { cited = s.Blobs() })
	return cited
}

// replicate returns once a majority has a blob that this coordinator has. The other copies go on being made.
func (l *leader) replicate(ctx context.Context, hash string) error {
	others := l.otherMembers()
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	results := make(chan error, len(others))
	for _, m := range others {
		go func() {
			err := l.push(waiting, m.Address, hash)
			if err != nil {
				l.stale.Store(true)
			}
			results <- err
		}()
	}
	var failure error
	for needed, left := (len(others)+1)/2, len(others); needed > 0; left-- {
		if left < needed {
			return status.Errorf(codes.Unavailable, "too few coordinators can store the data: %s", status.Convert(failure).Message())
		}
		select {
		case err := <-results:
			if err == nil {
				needed--
			} else {
				failure = err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// push copies a blob to a peer, unless waiting ends before it is its turn.
func (l *leader) push(waiting context.Context, address, hash string) error {
	conn, err := l.peers.dial(address)
	if err != nil {
		return err
	}
	select {
	case conn.pushes <- struct{}{}:
		defer func() { <-conn.pushes }()
	case <-waiting.Done():
		return waiting.Err()
	}
	upload := func() error {
		return wire.Upload(l.ctx, conn, hash, func(w io.Writer) error {
			f, err := l.blobs.Open(hash)
			if err != nil {
				return err
			}
			defer f.Close()
			_, err = io.Copy(w, f)
			return err
		})
	}
	err = upload()
	if _, peers := status.FromError(err); !peers || status.Code(err) == codes.DataLoss { // the copy here is missing or damaged
		if err = l.restore(l.ctx, hash); err == nil {
			err = upload()
		}
	}
	return err
}

// dropIfDamaged leaves a blob sound or absent, and in the latter case returns fs.ErrNotExist.
func (c *Coordinator) dropIfDamaged(hash string) error {
	err := c.blobs.Verify(hash)
	if !errors.Is(err, blob.ErrMismatch) {
		return err
	}
	c.log.Error("a stored blob is damaged", "sha256", hash)
	if _, err := c.blobs.Remove([]string{hash}, false); err != nil {
		return err
	}
	return fs.ErrNotExist
}

// restore makes sure that this coordinator has a sound copy of a blob. It returns a
// lostError only when its own is missing or has the wrong hash, and every other has said
// that it has none. A copy that cannot be read may be sound, so it is replaced but never dropped.
func (l *leader) restore(ctx context.Context, hash string) error {
	failure := l.dropIfDamaged(hash)
	if failure == nil {
		return nil
	}
	if errors.Is(failure, fs.ErrNotExist) {
		failure = &lostError{filepath.Join(l.options.Dir, blobsFolder, hash)}
	}
	for _, m := range l.otherMembers() {
		err := l.pull(ctx, m.Address, hash)
		if err == nil {
			return nil
		}
		if l.stale.Store(true); status.Code(err) != codes.NotFound {
			failure = status.Errorf(codes.Unavailable, "blob %s may be on %s: %s", hash, m.Address, status.Convert(err).Message())
		}
	}
	return failure
}

func (l *leader) pull(ctx context.Context, address, hash string) error {
	conn, err := l.peers.dial(address)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	offset, whole, err := l.blobs.Stat(hash)
	if err != nil {
		return err
	}
	if whole {
		offset = 0 // it is here, and cannot be read
	}
	r, err := wire.Download(ctx, conn, &pb.DownloadBlobRequest{Sha256: hash, Offset: offset, Verify: true})
	if err != nil {
		return err
	}
	return l.blobs.Write(ctx, hash, offset, r)
}

// keepBlobs repairs the copies at the start of the term, soon after anything goes wrong, and now and then.
func (l *leader) keepBlobs() {
	var last time.Time
	for ok := true; ok; ok = l.await(nil, time.After(time.Second)) {
		if l.stale.Swap(false) || time.Since(last) > sweepInterval {
			l.repair()
			last = time.Now()
		}
	}
}

// repair gives every coordinator each blob that the ledger cites, and removes the old ones that it does not.
func (l *leader) repair() {
	err := l.repairHere()
	for _, m := range l.otherMembers() {
		err = errors.Join(err, l.repairPeer(l.ctx, m.Address))
	}
	if err != nil {
		l.log.Debug("some blobs are not on every coordinator yet", "error", err)
		l.stale.Store(true)
	}
}

func (l *leader) repairHere() error {
	lost, unused, err := l.restoreAll(l.ctx)
	if packs := l.packsAmong(lost); len(packs) > 0 {
		err = errors.Join(err, l.forget(packs))
	}
	if len(unused) > 0 && l.replica.Verify() == nil { // a deposed leader's ledger is out of date
		_, failure := l.blobs.Remove(unused, true)
		err = errors.Join(err, failure)
	}
	return err
}

// restoreAll fetches the cited blobs that this coordinator lacks. It returns those
// that no one has, and those that it has and that are not cited.
func (l *leader) restoreAll(ctx context.Context) (lost map[string]bool, unused []string, err error) {
	stored, err := l.blobs.List()
	if err != nil {
		return nil, nil, err
	}
	missing, unused := compare(l.citedBlobs(), stored)
	lost = map[string]bool{}
	for _, hash := range missing {
		if failure := l.restore(ctx, hash); errors.As(failure, new(*lostError)) {
			lost[hash] = true
		} else if failure != nil {
			err = failure
		}
	}
	return lost, unused, err
}

func (l *leader) repairPeer(ctx context.Context, address string) error {
	conn, err := l.peers.dial(address)
	if err != nil {
		return err
	}
	listing, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	stream, err := pb.NewPeerServiceClient(conn).ListBlobs(listing, new(pb.ListBlobsRequest))
	if err != nil {
		return err
	}
	var stored []string
	if err := wire.Each(stream, func(m *pb.ListBlobsResponse) error { stored = append(stored, m.Sha256...); return nil }); err != nil {
		return err
	}
	missing, unused := compare(l.citedBlobs(), stored)
	for _, hash := range missing {
		if err := l.push(ctx, address, hash); err != nil && !errors.As(err, new(*lostError)) {
			return fmt.Errorf("%s: %w", address, err)
		}
	}
	if len(unused) == 0 || l.replica.Verify() != nil {
		return nil
	}
	return l.removeFrom(ctx, address, unused, true)
}

func (l *leader) removeFrom(ctx context.Context, address string, hashes []string, keepRecent bool) error {
	conn, err := l.peers.dial(address)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	for some := range slices.Chunk(hashes, hashesPerMessage) {
		if _, err := pb.NewPeerServiceClient(conn).RemoveBlobs(ctx, &pb.RemoveBlobsRequest{Sha256: some, KeepRecent: keepRecent}); err != nil {
			return err
		}
	}
	return nil
}

// compare returns the cited blobs that are not stored, and the stored ones that are not cited. It spoils cited.
func compare(cited map[string]bool, stored []string) (missing, unused []string) {
	for _, hash := range stored {
		if !cited[hash] {
			unused = append(unused, hash)
		}
		delete(cited, hash)
	}
	for hash := range cited {
		missing = append(missing, hash)
	}
	return missing, unused
}
