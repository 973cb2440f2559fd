package cell

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/poda-mlp/poda/pkg/plugin"
	"github.com/poda-mlp/poda/pkg/prune"
)

// Offers names the user's own code in this process, each piece as KIND:NAME@FINGERPRINT:
// the plugins, and the methods that the program registered.
func Offers(plugins []*plugin.Program) []string {
	var offers []string
	for _, p := range plugins {
		offers = append(offers, "plugin:"+p.Name+"@"+p.Fingerprint())
	}
	for _, entry := range prune.Entries() {
		if entry.Builtin {
			continue
		}
		if hash, err := programHash(); err == nil { // otherwise Code says that the method is not on offer
			offers = append(offers, "go:"+entry.Name+"@"+hash)
		}
	}
	return offers
}

// Code returns the offer that a method needs, or "" if it is poda's own.
func Code(use string, options any, offers []string) (string, error) {
	var prefix string
	var missing error
	if p, ok := options.(*prune.Plugin); ok {
		prefix = "plugin:" + p.Plugin + "@"
		missing = fmt.Errorf("a study never names a command: give it to poda run as --plugin %q", p.Plugin+"=COMMAND")
	} else if entry, ok := prune.Lookup(use); ok && !entry.Builtin {
		prefix = "go:" + entry.Name + "@"
		missing = fmt.Errorf("%s needs the fingerprint of the program that registers it: submit the study with that program's run command", use)
	} else {
		return "", nil
	}
	for _, offer := range offers {
		if strings.HasPrefix(offer, prefix) {
			return offer, nil
		}
	}
	return "", missing
}

// programHash fingerprints a user's Go method by the whole program, since any of it may be called.
var programHash = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return fmt.Sprintf("%.8x", h.Sum(nil)), err
})
