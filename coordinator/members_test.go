package coordinator_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/wire"
)

func (v voter) addVoter(t *testing.T, listen string) voter {
	return startVoter(t, coordinator.Options{PeerFile: v.path(coordinator.PeerFile), Listen: listen, LogBytes: 1})
}

// three returns a cluster whose first voter leads, and whose join files list all three.
func three(t *testing.T) (first, second, third voter) {
	first = startVoter(t, coordinator.Options{LogBytes: 1})
	second, third = first.addVoter(t, ""), first.addVoter(t, "")
	for _, v := range []voter{first, second, third} {
		eventually(t, "three addresses", func() bool { return len(got(wire.ReadJoinFile(v.path(coordinator.JoinFile)))(t).Addresses) == 3 })
	}
	return first, second, third
}

func memberIDs(t *testing.T, c *client.Client) (ids []string) {
	for _, m := range got(c.Cluster(t.Context()))(t).Coordinators {
		ids = append(ids, m.ID)
	}
	return ids
}

func TestVotersAreReplacedWithoutLoss(t *testing.T) {
	t.Parallel()
	first, second, third := three(t)
	c, s := third.client(t), onFile(t, 2)
	w := third.work(t)
	id := finish(t, c, s).ID
	w.stop()
	eventually(t, "a snapshot", func() bool { return len(got(os.ReadDir(first.path("snapshots")))(t)) > 0 })

	check(t, first.Close())
	check(t, os.RemoveAll(first.dir))
	fourth := second.addVoter(t, first.Address())
	if ids := memberIDs(t, c); !slices.Equal(ids, []string{second.ID(), third.ID(), fourth.ID()}) {
		t.Errorf("the members are %v", ids)
	}

	admin := &client.Client{Link: got(wire.NewLink(fourth.path(coordinator.PeerFile), true))(t)}
	defer admin.Close()
	for _, v := range []voter{second, third} {
		check(t, admin.RemoveVoter(t.Context(), v.Address()))
		<-v.Done()
		if err := v.Close(); err == nil || !strings.Contains(err.Error(), "removed") {
			t.Errorf("a removed coordinator ended with %v", err)
		}
	}
	wantCode(t, admin.RemoveVoter(t.Context(), fourth.ID()), codes.FailedPrecondition, "majority")
	wantSerial(t, c, id, s)

	more := onFile(t, 3)
	w = fourth.work(t)
	if wantSerial(t, c, finish(t, c, more).ID, more); w.computed.Load() != 2 {
		t.Errorf("computed %d cells, want only the new replicate's", w.computed.Load())
	}
}

func TestDamagedBlobsComeFromPeers(t *testing.T) {
	t.Parallel()
	first, _, _ := three(t)
	c, s := first.client(t), onFile(t, 2)
	for _, spoil := range []func(path string) error{
		func(path string) error { return os.WriteFile(path, []byte("rotten"), 0o600) },
		func(path string) error { return makeUnreadable(t, path) },
	} {
		spoilAll := func() {
			for _, path := range first.blobs(t) {
				check(t, spoil(path))
			}
		}
		id := got(c.Submit(t.Context(), s))(t)
		spoilAll()
		w := first.work(t)
		follow(t, c, id)
		w.stop()
		spoilAll()
		wantSerial(t, c, id, s)
		got(c.Delete(t.Context(), id))(t)
	}
}

func TestRecoveryFromLostMajority(t *testing.T) {
	t.Parallel()
	first, second, third := three(t)
	c, s := first.client(t), tiny(t, 3, "saliency")
	w := first.work(t)
	id := finish(t, c, s).ID
	w.stop()
	for _, v := range []voter{third, second, first} {
		check(t, v.Close())
	}
	check(t, os.Remove(first.blobs(t)[0])) // as if only the lost majority had got this one

	check(t, coordinator.Recover(first.dir))
	first = startVoter(t, coordinator.Options{Dir: first.dir})
	eventually(t, "the study reopened", func() bool { return got(c.Progress(t.Context(), id))(t).State == client.Running })
	first.work(t)
	wantSerial(t, c, follow(t, c, id).ID, s)
	second = first.addVoter(t, "")
	if ids := memberIDs(t, c); !slices.Equal(ids, []string{first.ID(), second.ID()}) {
		t.Errorf("the members are %v", ids)
	}
}

func TestVoterMovesToAnotherPort(t *testing.T) {
	t.Parallel()
	first, second, _ := three(t)
	check(t, second.Close())
	second = startVoter(t, coordinator.Options{Dir: second.dir})
	c := first.client(t)
	eventually(t, "the new address", func() bool {
		return slices.Contains(got(c.Cluster(t.Context()))(t).Coordinators, client.Coordinator{ID: second.ID(), Address: second.Address(), Reachable: true})
	})
}

func TestWorkersOutliveTheirCoordinator(t *testing.T) {
	t.Parallel()
	v, s := startVoter(t, coordinator.Options{}), tiny(t, 2)
	c := v.client(t)
	v.work(t)
	finish(t, c, tiny(t, 1))
	check(t, v.Close())
	startVoter(t, coordinator.Options{Dir: v.dir}) // on another port, which the join file then names
	wantSerial(t, c, finish(t, c, s).ID, s)
}

func TestNoSecondClusterWithTheSameKeys(t *testing.T) {
	t.Parallel()
	first, other := startVoter(t, coordinator.Options{}), startVoter(t, coordinator.Options{})
	peerFile := first.path(coordinator.PeerFile)

	failed := t.TempDir() // of a start, without --peer, that found its port taken
	if _, err := coordinator.Start(t.Context(), coordinator.Options{Dir: failed, Listen: first.Address()}); err == nil {
		t.Fatal("two coordinators share a port")
	}
	copied := t.TempDir()
	check(t, os.WriteFile(filepath.Join(copied, coordinator.PeerFile), got(os.ReadFile(peerFile))(t), 0o600))
	second, third := startVoter(t, coordinator.Options{Dir: failed, PeerFile: peerFile}), startVoter(t, coordinator.Options{Dir: copied})
	if ids := memberIDs(t, first.client(t)); !slices.Equal(ids, []string{first.ID(), second.ID(), third.ID()}) {
		t.Errorf("the members are %v", ids)
	}

	refused := func(o coordinator.Options) {
		t.Helper()
		o.Listen = "127.0.0.1:0"
		if _, err := coordinator.Start(t.Context(), o); !errors.Is(err, coordinator.ErrPeerFile) {
			t.Errorf("%+v: %v", o, err)
		}
	}
	check(t, errors.Join(other.Close(), third.Close()))
	refused(coordinator.Options{Dir: other.dir, PeerFile: peerFile})
	check(t, errors.Join(os.Remove(other.path(coordinator.PeerFile)), os.Remove(third.path(coordinator.PeerFile))))
	refused(coordinator.Options{Dir: other.dir, PeerFile: peerFile})
	refused(coordinator.Options{Dir: third.dir})
}
