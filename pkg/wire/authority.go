package wire

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"time"
)

// ErrNoKey means that a join file was given where a peer file is needed.
var ErrNoKey = errors.New("it lacks the cluster's key, which is in peer.json and not in join.json")

// NewCluster returns the peer file of a new cluster: a token and an authority, and no addresses yet.
func NewCluster() (JoinFile, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return JoinFile{}, err
	}
	ca := certificate("poda cluster")
	ca.IsCA, ca.BasicConstraintsValid, ca.KeyUsage = true, true, x509.KeyUsageCertSign
	caDER, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	if err != nil {
		return JoinFile{}, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	return JoinFile{
		Format: JoinFormat, Token: rand.Text(),
		CA:  string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: caDER})),
		Key: string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
	}, err
}

// certificate returns a template that is valid whatever a host's clock says: nothing renews it.
func certificate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC), // RFC 5280's "no expiry"
	}
}

// PeerTLS returns TLS with a new coordinator's certificate, good for ServerName and
// the hosts, that serves in both directions.
func (j JoinFile) PeerTLS(hosts ...string) (*tls.Config, error) {
	if j.Key == "" {
		return nil, ErrNoKey
	}
	ca, err := tls.X509KeyPair([]byte(j.CA), []byte(j.Key))
	if err != nil {
		return nil, fmt.Errorf("its key: %w", err)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	leaf := certificate(ServerName)
	leaf.KeyUsage, leaf.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	for _, host := range append(hosts, ServerName) {
		if ip := net.ParseIP(host); ip != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, ip)
		} else if host != "" {
			leaf.DNSNames = append(leaf.DNSNames, host)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, leaf, ca.Leaf, key.Public(), ca.PrivateKey)
	config := j.TLS()
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}
	config.ClientCAs, config.ClientAuth = config.RootCAs, tls.VerifyClientCertIfGiven
	return config, err
}
