package wire

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// JoinFormat is the version of join.json and peer.json.
const JoinFormat = 1

// ServerName is on every coordinator's certificate. Each cluster has an authority
// of its own, so this name proves membership whatever the address.
const ServerName = "coordinator.poda"

// A JoinFile is all that a worker or client needs to reach a cluster. With Key it
// is a peer file, which lets its holder become a coordinator.
type JoinFile struct {
	Format    int      `json:"format"`
	Addresses []string `json:"addresses"`
	Token     string   `json:"token"`
	CA        string   `json:"ca"`            // the authority's certificate, in PEM
	Key       string   `json:"key,omitempty"` // the authority's key, in PEM
}

// ReadJoinFile reads and checks a join file or a peer file.
func ReadJoinFile(path string) (JoinFile, error) {
	f, err := os.Open(path)
	if err != nil {
		return JoinFile{}, err
	}
	defer f.Close()
	var j JoinFile
	text := transform.NewReader(io.LimitReader(f, 1<<20), unicode.BOMOverride(transform.Nop))
	if err = json.NewDecoder(text).Decode(&j); err == nil {
		if j.Format > JoinFormat {
			return JoinFile{}, fmt.Errorf("%s has format %d, of a newer poda; this one reads format %d", path, j.Format, JoinFormat)
		}
		err = j.check()
	}
	if err != nil {
		return JoinFile{}, fmt.Errorf("%s is not a join.json or peer.json from a coordinator's state folder: %w", path, err)
	}
	return j, nil
}

func (j JoinFile) check() error {
	switch {
	case len(j.Addresses) == 0:
		return errors.New("it has no addresses")
	case j.Token == "" || strings.ContainsFunc(j.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("its token is missing or garbled")
	case !x509.NewCertPool().AppendCertsFromPEM([]byte(j.CA)):
		return errors.New("its ca is not a certificate")
	}
	for _, address := range j.Addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return fmt.Errorf("the address %q is not HOST:PORT", address)
		}
	}
	return nil
}

// TLS returns the settings that trust this cluster's coordinators and no one else.
func (j JoinFile) TLS() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(j.CA))
	return &tls.Config{RootCAs: roots, ServerName: ServerName, MinVersion: tls.VersionTLS13}
}
