package wire

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// The pause between attempts grows from the first to the last.
const (
	firstPause = 20 * time.Millisecond
	lastPause  = 500 * time.Millisecond
)

// A Link reaches a cluster's leader, wherever that is. It is safe for concurrent use.
type Link struct {
	// Patience is how long a call waits for a leader. Zero is for ever.
	Patience time.Duration
	// Waiting, if set, is told once in each outage that lasts longer than an election.
	Waiting func(error)

	// open returns where the coordinators are now, and how to connect to one.
	open func() ([]string, dialer)

	mu      sync.Mutex
	conn    *grpc.ClientConn
	address string   // of conn, or of the last one tried
	hint    string   // where a follower said that the leader is
	learned []string // from the leader
	turn    int
}

type dialer func(address string) (*grpc.ClientConn, error)

// NewLink returns a link to the cluster of a join file, which it reads again whenever
// it reconnects. A peer link needs a peer file, and may make a coordinator's calls.
func NewLink(path string, peer bool) (*Link, error) {
	addresses, connect, err := openFile(path, peer)
	if err != nil {
		return nil, err
	}
	return &Link{open: func() ([]string, dialer) {
		if a, c, err := openFile(path, peer); err == nil { // else it is being replaced, or was only a copy
			addresses, connect = a, c
		}
		return addresses, connect
	}}, nil
}

func openFile(path string, peer bool) ([]string, dialer, error) {
	j, err := ReadJoinFile(path)
	if err != nil {
		return nil, nil, err
	}
	config := j.TLS()
	if peer {
		if config, err = j.PeerTLS(); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return j.Addresses, func(address string) (*grpc.ClientConn, error) { return Dial(address, j.Token, config) }, nil
}

// LocalLink returns a link to a coordinator in this process.
func LocalLink(connect func(context.Context) (net.Conn, error)) *Link {
	return &Link{open: func() ([]string, dialer) {
		return []string{"local"}, func(address string) (*grpc.ClientConn, error) {
			return dial(address, grpc.WithTransportCredentials(insecure.NewCredentials()),
				grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return connect(ctx) }))
		}
	}}
}

// Call runs an attempt until it ends with anything but Unavailable, each time on the
// coordinator most likely to lead. The attempt's context ends when it returns.
func (l *Link) Call(ctx context.Context, attempt func(context.Context, grpc.ClientConnInterface) error) error {
	const election, healthy = 4 * time.Second, PingInterval / 2
	since, pause, told := time.Now(), firstPause, false
	for {
		start := time.Now()
		address, err := l.try(ctx, attempt)
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case !interrupted(err):
			return plain(err)
		case time.Since(start) > healthy && l.Patience == 0: // it was served for a while, so this outage is new
			since, pause, told = time.Now(), firstPause, false
		}
		err = &Error{codes.Unavailable, fmt.Sprintf("no coordinator leads; the last one tried was %s: %s", address, status.Convert(err).Message())}
		if l.Patience > 0 && time.Since(since) > l.Patience {
			return err
		}
		if l.Waiting != nil && !told && time.Since(since) > election {
			told = true
			l.Waiting(err)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return ctx.Err()
		}
		pause = min(lastPause, pause*3/2)
	}
}

// interrupted reports whether another attempt may do better. A call is cancelled
// without its context when another call gives up on their connection.
func interrupted(err error) bool {
	return status.Code(err) == codes.Unavailable || status.Code(err) == codes.Canceled
}

func (l *Link) try(ctx context.Context, attempt func(context.Context, grpc.ClientConnInterface) error) (address string, err error) {
	conn, address, err := l.connect()
	if err != nil {
		return address, err
	}
	attemptCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err = attempt(attemptCtx, conn); interrupted(err) && ctx.Err() == nil {
		l.abandon(conn, err)
	}
	return address, err
}

func (l *Link) connect() (conn *grpc.ClientConn, address string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn == nil {
		listed, connect := l.open()
		known := slices.Clone(listed)
		for _, address := range l.learned {
			if !slices.Contains(known, address) {
				known = append(known, address)
			}
		}
		if l.hint == "" {
			if known[l.turn%len(known)] == l.address {
				l.turn++ // it has just failed
			}
			l.hint = known[l.turn%len(known)]
			l.turn++
		}
		l.address, l.hint = l.hint, ""
		l.conn, err = connect(l.address)
	}
	return l.conn, l.address, err
}

func (l *Link) abandon(conn *grpc.ClientConn, cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != conn {
		return
	}
	_ = conn.Close() // fails only if it is closed
	l.conn = nil
	for _, detail := range status.Convert(cause).Details() {
		if leader, ok := detail.(*pb.Coordinator); ok {
			l.hint = leader.Address
		}
	}
}

// Learn adds the addresses that the leader gave to those of the join file.
func (l *Link) Learn(addresses []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.learned = addresses
}

// Close ends the link's connection.
func (l *Link) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	conn := l.conn
	if l.conn = nil; conn == nil {
		return nil
	}
	return conn.Close()
}

// An Error is a coordinator's refusal, in words fit to show a user.
type Error struct {
	Code    codes.Code
	Message string
}

func (e *Error) Error() string { return e.Message }

// GRPCStatus lets status.Code read the code.
func (e *Error) GRPCStatus() *status.Status { return status.New(e.Code, e.Message) }

func plain(err error) error {
	if s, ok := err.(interface{ GRPCStatus() *status.Status }); ok { // a wrapped one has words of its own
		return &Error{s.GRPCStatus().Code(), s.GRPCStatus().Message()}
	}
	return err
}
