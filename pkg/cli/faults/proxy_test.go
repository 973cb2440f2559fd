//go:build linux

package faults

import (
	"encoding/binary"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A proxy is the network in front of one coordinator, which advertises it. It holds a port on
// 127.0.0.1 and the coordinator takes the same one on 127.0.0.2, so no one else gets it between restarts.
type proxy struct {
	front, back string

	mu     sync.Mutex
	fault  func(*chunk)
	routes map[*route]bool
}

// A route is one connection through a proxy.
type route struct {
	caller, callee net.Conn
	socket         func() string // the caller's, as /proc/PID/fd names it
	callers        sync.Map      // by process, whether it is the caller
}

// A chunk is bytes on their way. A fault may change them, and may set what becomes of them.
type chunk struct {
	*route
	data   []byte
	reply  bool // from the coordinator
	offset int  // in its direction

	delay, cut bool // ask again later; end the connection
}

func newProxy(t *testing.T) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	p := &proxy{front: listener.Addr().String(), routes: map[*route]bool{}}
	p.back = strings.Replace(p.front, "127.0.0.1", "127.0.0.2", 1)
	t.Cleanup(func() { listener.Close(); p.set(nil); p.cutAll() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go p.serve(conn)
		}
	}()
	return p
}

// set has a fault look at every chunk from now on, one at a time. Nil heals the network.
func (p *proxy) set(fault func(*chunk)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

func (p *proxy) cutAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for r := range p.routes {
		r.close()
	}
	clear(p.routes)
}

func (p *proxy) serve(caller net.Conn) {
	callee, err := net.Dial("tcp", p.back)
	if err != nil {
		caller.Close()
		return
	}
	r := &route{caller: caller, callee: callee, socket: sync.OnceValue(func() string { return farSocket(caller) })}
	p.mu.Lock()
	p.routes[r] = true
	p.mu.Unlock()
	go p.carry(r, caller, callee, true)
	p.carry(r, callee, caller, false)
}

func (p *proxy) carry(r *route, to, from net.Conn, reply bool) {
	defer r.close()
	for buffer, offset := make([]byte, 32<<10), 0; ; {
		n, err := from.Read(buffer)
		if err != nil || !p.pass(chunk{route: r, data: buffer[:n], reply: reply, offset: offset}) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
		offset += n
	}
}

// pass waits while the fault delays a chunk, as TCP does across a partition, and reports whether it goes on.
func (p *proxy) pass(c chunk) bool {
	for ; ; time.Sleep(20 * time.Millisecond) {
		p.mu.Lock()
		if c.delay = false; p.fault != nil {
			p.fault(&c)
		}
		p.mu.Unlock()
		if !c.delay {
			return !c.cut
		}
	}
}

func (r *route) close() {
	r.caller.Close()
	r.callee.Close()
}

// from reports whether a process made the connection.
func (r *route) from(p *process) bool {
	if known, ok := r.callers.Load(p); ok {
		return known.(bool)
	}
	found := false
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.cmd.Process.Pid))
	for _, file := range files {
		target, _ := os.Readlink(file)
		found = found || target == r.socket()
	}
	r.callers.Store(p, found)
	return found
}

// farSocket names the socket at the other end of a connection on loopback. It asks for that one,
// as in sock_diag(7): listing /proc/net/tcp takes so long that handshakes would time out.
func farSocket(conn net.Conn) string {
	const size, inodeAt = 72, unix.NLMSG_HDRLEN + 68 // of the request; in the answer
	request, answer := make([]byte, size), make([]byte, 1<<10)
	binary.NativeEndian.PutUint32(request, size)
	binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST)
	request[16], request[17] = unix.AF_INET, unix.IPPROTO_TCP
	for i, end := range []*net.TCPAddr{conn.RemoteAddr().(*net.TCPAddr), conn.LocalAddr().(*net.TCPAddr)} {
		binary.BigEndian.PutUint16(request[24+2*i:], uint16(end.Port))
		copy(request[28+16*i:], end.IP.To4())
	}
	binary.NativeEndian.PutUint64(request[64:], math.MaxUint64) // any cookie

	kernel, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	must(err)
	defer unix.Close(kernel)
	_, err = unix.Write(kernel, request)
	must(err)
	_, err = unix.Read(kernel, answer)
	must(err)
	if binary.NativeEndian.Uint16(answer[4:]) != unix.SOCK_DIAG_BY_FAMILY {
		return "closed"
	}
	return fmt.Sprintf("socket:[%d]", binary.NativeEndian.Uint32(answer[inodeAt:]))
}
