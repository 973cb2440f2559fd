package coordinator

import (
	"net"
	"os"
	"testing"

	"github.com/poda-mlp/poda/pkg/wire"
)

func TestPlainTextOnlyOnLoopback(t *testing.T) {
	cluster, err := wire.NewCluster()
	if err != nil {
		t.Fatal(err)
	}
	config, err := cluster.PeerTLS()
	if err != nil {
		t.Fatal(err)
	}
	for _, loopback := range []bool{true, false} {
		server, client := net.Pipe()
		go func() {
			_, _ = client.Write([]byte("PRI * HTTP/2.0\r\n")) // fails once the server hangs up
			_ = client.Close()
		}()
		if _, _, err := newNetwork("id", "host:1", loopback, config).ServerHandshake(server); (err == nil) != loopback {
			t.Errorf("on loopback %v: %v", loopback, err)
		}
	}
}

func TestAdvertised(t *testing.T) {
	host, _ := os.Hostname()
	for _, c := range []struct{ listen, bound, advertise, want string }{
		{"127.0.0.1:0", "127.0.0.1", "", "127.0.0.1:99"},
		{"node1:99", "10.0.0.1", "", "node1:99"},
		{":99", "::", "", host + ":99"},
		{":99", "::", "login", "login:99"},
		{":99", "::", "login:7", "login:7"},
		{":99", "::", "fe80::1", "[fe80::1]:99"},
		{":99", "::", "0.0.0.0", ""},
		{":99", "::", ":7", ""},
	} {
		got, err := advertised(Options{Listen: c.listen, Advertise: c.advertise}, &net.TCPAddr{IP: net.ParseIP(c.bound), Port: 99})
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
