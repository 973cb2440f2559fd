package coordinator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/coordinator/internal/durable"
	"github.com/poda-mlp/poda/coordinator/internal/replica"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// The files that a coordinator writes into its state folder for others.
const (
	JoinFile  = "join.json"
	PeerFile  = "peer.json"
	TokenFile = "token"
	CAFile    = "ca.pem"
)

// ErrPeerFile marks a peer file that cannot be used.
var ErrPeerFile = errors.New("cannot join")

// Address returns where others reach the coordinator.
func (c *Coordinator) Address() string { return c.network.address }

func (c *Coordinator) path(name string) string { return filepath.Join(c.options.Dir, name) }

func (c *Coordinator) startOnNetwork(ctx context.Context) error {
	cluster, err := c.credentials()
	if err != nil {
		return err
	}
	if err := c.open(); err != nil {
		return err
	}
	listener, err := c.listen(cluster)
	if err != nil {
		return err
	}
	if err := c.startVoter(cluster); err != nil {
		return errors.Join(err, listener.Close())
	}
	c.serve(listener, grpc.Creds(c.network), grpc.InTapHandle(c.authorize))
	if !c.store.Established() {
		if err := c.enter(ctx); err != nil {
			return err
		}
	}
	if err := c.publish(&cluster); err != nil {
		return err
	}
	c.tasks.Go(func() { c.keepMembership(cluster) })
	return nil
}

func (c *Coordinator) startVoter(cluster wire.JoinFile) error {
	fresh := len(cluster.Addresses) == 0 // the credentials have just been made
	if fresh {
		if err := c.found(); err != nil {
			return err
		}
	}
	if err := c.startReplica(c.network); err != nil {
		return err
	}
	_, err := os.Stat(c.path(PeerFile))
	switch alone := len(c.otherMembers()) == 0; {
	case fresh && !alone:
		return fmt.Errorf("%w: %s has no %s; give its cluster's with --peer", ErrPeerFile, c.options.Dir, PeerFile)
	case !fresh && err != nil && alone && c.store.Established():
		return fmt.Errorf("%w: %s is a cluster of its own; start from an empty folder", ErrPeerFile, c.options.Dir)
	}
	return c.serveMetrics()
}

// credentials returns the token and authority of the coordinator's cluster, which may be a new one.
func (c *Coordinator) credentials() (wire.JoinFile, error) {
	own, err := wire.ReadJoinFile(c.path(PeerFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return own, err
	}
	if c.options.PeerFile == "" {
		if err != nil {
			return wire.NewCluster()
		}
		return own, nil
	}
	given, failure := wire.ReadJoinFile(c.options.PeerFile)
	switch {
	case err == nil && failure == nil && given.CA != own.CA:
		return own, fmt.Errorf("%w: %s belongs to another cluster than %s does", ErrPeerFile, c.options.Dir, c.options.PeerFile)
	case err == nil:
		return own, nil
	case failure != nil:
		return given, fmt.Errorf("%w: %w", ErrPeerFile, failure)
	case given.Key == "":
		return given, fmt.Errorf("%w with %s: %w", ErrPeerFile, c.options.PeerFile, wire.ErrNoKey)
	}
	return given, nil
}

func (c *Coordinator) listen(cluster wire.JoinFile) (net.Listener, error) {
	listener, err := net.Listen("tcp", c.options.Listen)
	if err != nil {
		return nil, err
	}
	bound := listener.Addr().(*net.TCPAddr)
	address, err := advertised(c.options, bound)
	if err == nil {
		host, _, _ := net.SplitHostPort(address)
		name, _ := os.Hostname() // without it, grpcurl must use one of the other names
		c.peers.tls, err = cluster.PeerTLS(host, name, "localhost", "127.0.0.1", "::1")
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	c.peers.token, c.peers.conns = cluster.Token, map[string]*peerConn{}
	c.closers = append(c.closers, c.peers.close)
	c.network = newNetwork(c.ID(), address, bound.IP.IsLoopback(), c.peers.tls)
	return listener, nil
}

// enter makes a new coordinator a voter.
func (c *Coordinator) enter(ctx context.Context) error {
	if err := c.announce(ctx, cmp.Or(c.options.PeerFile, c.path(PeerFile))); err != nil {
		return err
	}
	for len(c.otherMembers()) == 0 { // until it has the log, a restart could not find its cluster
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// announce tells the leader where this coordinator is.
func (c *Coordinator) announce(ctx context.Context, peerFile string) error {
	link, err := wire.NewLink(peerFile, true)
	if err != nil {
		return err
	}
	defer link.Close()
	if !c.store.Established() {
		link.Waiting = func(err error) { c.log.Warn("waiting for the cluster to join", "error", err) }
	}
	request := &pb.AddVoterRequest{Id: c.ID(), Address: c.Address(), Format: replica.Format, CellVersion: cell.Version, Returning: c.store.Established()}
	return link.Call(ctx, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		link.Learn(c.memberAddresses())
		_, err := pb.NewPeerServiceClient(conn).AddVoter(ctx, request)
		return err
	})
}

// memberAddresses returns where the coordinators are, this one first.
func (c *Coordinator) memberAddresses() []string {
	if c.local {
		return nil
	}
	addresses := []string{c.Address()}
	for _, m := range c.otherMembers() {
		addresses = append(addresses, m.Address)
	}
	return addresses
}

// publish writes the files for workers, clients and peers. join.json comes last, so
// whoever waits for it finds the others there too.
func (c *Coordinator) publish(cluster *wire.JoinFile) error {
	peerFile := *cluster
	peerFile.Addresses = c.memberAddresses()
	joinFile := peerFile
	joinFile.Key = ""
	for _, file := range []struct {
		name string
		text []byte
	}{{PeerFile, indented(peerFile)}, {TokenFile, []byte(cluster.Token + "\n")}, {CAFile, []byte(cluster.CA)}, {JoinFile, indented(joinFile)}} {
		if old, _ := os.ReadFile(c.path(file.name)); !slices.Equal(old, file.text) {
			if err := durable.WriteFile(c.path(file.name), file.text); err != nil {
				return err
			}
		}
	}
	*cluster = peerFile
	return c.store.Establish()
}

func indented(j wire.JoinFile) []byte {
	text, _ := json.MarshalIndent(j, "", "  ") // strings and numbers cannot fail
	return append(text, '\n')
}

// keepMembership keeps the published addresses and the leader's idea of this one
// true, and stops a coordinator that has been removed.
func (c *Coordinator) keepMembership(cluster wire.JoinFile) {
	every(c.ctx, 200*time.Millisecond, func() {
		if !slices.Equal(cluster.Addresses, c.memberAddresses()) {
			if err := c.publish(&cluster); err != nil {
				c.log.Warn("the join file is out of date", "error", err)
			}
		}
		heard := slices.Contains(c.replica.Members(), c.self()) && c.replica.Leader() != ""
		if heard || c.currentLeader() != nil || len(c.otherMembers()) == 0 {
			return
		}
		ctx, cancel := context.WithTimeout(c.ctx, peerTimeout)
		defer cancel()
		if err := c.announce(ctx, c.path(PeerFile)); status.Code(err) == codes.NotFound {
			c.halt(err)
		}
	})
}

func (c *Coordinator) self() replica.Member { return replica.Member{ID: c.ID(), Address: c.Address()} }
