package coordinator

import (
	"bufio"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/poda-mlp/poda/coordinator/internal/replica"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// tlsHandshake is the first byte of a TLS connection.
const tlsHandshake = 0x16

// A network sorts the connections on the coordinator's one port: gRPC in TLS, gRPC in
// the clear if the port is on loopback, and Raft in mutual TLS. It is both the gRPC
// server's credentials and Raft's listener.
type network struct {
	credentials.TransportCredentials // for what a server does not use

	id, address string
	loopback    bool
	tls         *tls.Config

	raft   chan net.Conn
	closed chan struct{}
	close  sync.Once
}

// raftProtocol is the TLS application protocol of Raft with the member of this id.
func raftProtocol(id string) string { return "poda-raft/" + id }

func newNetwork(id, address string, loopback bool, config *tls.Config) *network {
	config = config.Clone()
	config.NextProtos = []string{"h2", raftProtocol(id)}
	return &network{
		TransportCredentials: insecure.NewCredentials(), id: id, address: address, loopback: loopback, tls: config,
		raft: make(chan net.Conn), closed: make(chan struct{}),
	}
}

// advertised returns the address that others should dial to reach a listener.
func advertised(o Options, bound *net.TCPAddr) (string, error) {
	port := strconv.Itoa(bound.Port)
	host, _, _ := net.SplitHostPort(o.Listen) // listening has checked it
	if o.Advertise != "" {
		var err error
		var given string
		if host, given, err = net.SplitHostPort(o.Advertise); err == nil {
			port = given
		} else {
			host = strings.Trim(o.Advertise, "[]")
		}
		if ip := net.ParseIP(host); host == "" || ip != nil && ip.IsUnspecified() {
			return "", fmt.Errorf("others cannot dial %s: advertise this machine's name or address", o.Advertise)
		}
	} else if bound.IP.IsUnspecified() {
		var err error
		if host, err = os.Hostname(); err != nil {
			return "", err
		}
	}
	return net.JoinHostPort(host, port), nil
}

// strangerBytes is all that a connection may send before it has shown the token. Health
// and reflection need far less, and gRPC's own limit is one for every call.
const strangerBytes = 256 << 10

// A caller is a connection, and what is known of who made it.
type caller struct {
	net.Conn
	r       *bufio.Reader
	read    int
	trusted atomic.Bool // it has shown the token, or a certificate
	peer    bool        // it has shown a coordinator's certificate
}

func (c *caller) AuthType() string { return "poda" }

func (c *caller) Read(p []byte) (int, error) {
	if c.read > strangerBytes && !c.trusted.Load() {
		return 0, errors.New("too much was sent without a token")
	}
	n, err := c.r.Read(p)
	c.read += n
	return n, err
}

// callerOf returns who made a call. One in the same process is a stranger, of whom nothing is asked.
func callerOf(ctx context.Context) *caller {
	if p, ok := peer.FromContext(ctx); ok {
		if c, ok := p.AuthInfo.(*caller); ok {
			return c
		}
	}
	return new(caller)
}

func (n *network) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	who := &caller{Conn: raw, r: bufio.NewReaderSize(raw, 16)}
	first, err := who.r.Peek(1)
	switch {
	case err != nil:
		return nil, nil, err
	case first[0] != tlsHandshake && n.loopback:
		return who, who, nil
	}
	conn := tls.Server(who, n.tls)
	if err := conn.Handshake(); err != nil {
		return nil, nil, err
	}
	state := conn.ConnectionState()
	who.peer = len(state.VerifiedChains) > 0
	who.trusted.Store(who.peer)
	if state.NegotiatedProtocol != raftProtocol(n.id) {
		return conn, who, nil
	}
	if !who.peer {
		return nil, nil, errors.New("raft needs a coordinator's certificate")
	}
	select {
	case n.raft <- conn:
		return nil, nil, credentials.ErrConnDispatched
	case <-n.closed:
		return nil, nil, net.ErrClosed
	}
}

func (n *network) Clone() credentials.TransportCredentials { return n }

func (n *network) Accept() (net.Conn, error) {
	select {
	case conn := <-n.raft:
		return conn, nil
	case <-n.closed:
		return nil, net.ErrClosed
	}
}

func (n *network) Close() error {
	n.close.Do(func() { close(n.closed) })
	return nil
}

type hostPort string

func (hostPort) Network() string  { return "tcp" }
func (a hostPort) String() string { return string(a) }

func (n *network) Addr() net.Addr { return hostPort(n.address) }

func (n *network) Dial(m replica.Member, timeout time.Duration) (net.Conn, error) {
	config := n.tls.Clone()
	config.NextProtos = []string{raftProtocol(m.ID)} // the handshake fails if the other has another id
	return tls.DialWithDialer(&net.Dialer{Timeout: timeout}, "tcp", m.Address, config)
}

// authorize admits or refuses a call before any of its messages is read.
func (c *Coordinator) authorize(ctx context.Context, call *tap.Info) (context.Context, error) {
	service, _, _ := strings.Cut(strings.TrimPrefix(call.FullMethodName, "/"), "/")
	if service == "grpc.health.v1.Health" || strings.HasPrefix(service, "grpc.reflection.") {
		return ctx, nil
	}
	scheme, token, _ := strings.Cut(strings.Join(call.Header.Get("authorization"), ","), " ")
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(c.peers.token)) != 1 {
		return nil, status.Error(codes.Unauthenticated, "the token is missing or wrong; it is in the coordinator's state folder, and goes in the header authorization: Bearer TOKEN")
	}
	who := callerOf(ctx)
	who.trusted.Store(true)
	if service == pb.PeerService_ServiceDesc.ServiceName && !who.peer {
		return nil, status.Error(codes.PermissionDenied, "this call is for coordinators, and needs the key in peer.json")
	}
	return ctx, nil
}
