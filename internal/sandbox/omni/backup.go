package omni

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// manualBackupSlack is how far from Omni's clock the time of a backup request may be.
const manualBackupSlack = time.Minute

// Snapshots is implemented by Workloads whose contents can be backed up. Without it, backups are empty.
type Snapshots interface {
	// Snapshot returns the contents of a running API server's etcd, by key.
	Snapshot(ctx context.Context, clusterUUID string) (map[string][]byte, error)
	// Restore stores them for an API server that has yet to start.
	Restore(ctx context.Context, clusterUUID string, contents map[string][]byte) error
}

type snapshot struct {
	taken    time.Time
	contents map[string][]byte
}

// name sorts the newest snapshot first.
func (s snapshot) name() string {
	return fmt.Sprintf("%016X.snapshot", math.MaxUint64-uint64(s.taken.Unix()))
}

// backups is what Omni remembers of a cluster's backups.
type backups struct {
	snapshots []snapshot
	running   bool
	// answered is the time in the last manual request that was acted on.
	answered  time.Time
	attempted time.Time
	failure   error
}

func (p *pass) reconcileBackups(ctx context.Context) {
	for name, c := range p.clusters {
		if p.clusterGoing(name) {
			continue
		}
		// Snapshots are named by the second.
		if b := &c.backups; !b.running && p.reached(b.attempted.Add(time.Second)) && p.takeBackupDue(ctx, c) {
			b.running = true
			up := c.up()
			p.running.Go(func() { p.backUp(ctx, c, up) })
		}
		p.describeBackups(c)
	}
}

// takeBackupDue reports whether a backup is due, and uses up the request that makes it so.
func (p *pass) takeBackupDue(ctx context.Context, c *cluster) bool {
	if manual, ok := find[*omnires.EtcdManualBackup](ctx, p.store, c.name); ok {
		if at := manual.TypedSpec().Value.GetBackupAt().AsTime(); !at.Equal(c.backups.answered) && p.now.Sub(at) < 10*time.Minute {
			c.backups.answered = at
			return true
		}
	}
	interval := p.specs[c.name].TypedSpec().Value.GetBackupConfiguration().GetInterval().AsDuration()
	return interval > 0 && c.up() && p.reached(c.backups.attempted.Add(interval))
}

func (s *Server) backUp(ctx context.Context, c *cluster, up bool) {
	var contents map[string][]byte
	var err error
	if store, ok := s.options.Workloads.(Snapshots); !up {
		err = errors.New("etcd does not answer")
	} else if ok {
		contents, err = store.Snapshot(ctx, c.uuid)
	}
	s.update(func() {
		b := &c.backups
		if b.running, b.attempted, b.failure = false, time.Now(), err; err == nil {
			b.snapshots = append(b.snapshots, snapshot{taken: b.attempted, contents: contents})
		}
	})
}

// describeBackups gives the status no cluster label, as Omni does not.
func (p *pass) describeBackups(c *cluster) {
	if c.backups.attempted.IsZero() {
		return
	}
	status := omnires.NewEtcdBackupStatus(c.name)
	spec := status.TypedSpec().Value
	spec.Status, spec.LastBackupAttempt = specs.EtcdBackupStatusSpec_Ok, timestamppb.New(c.backups.attempted)
	if err := c.backups.failure; err != nil {
		spec.Status, spec.Error = specs.EtcdBackupStatusSpec_Error, err.Error()
	}
	for _, s := range c.backups.snapshots {
		spec.LastBackupTime = timestamppb.New(s.taken)
		backup := omnires.NewEtcdBackup(c.name, s.taken)
		backup.Metadata().Labels().Set(omnires.LabelCluster, c.name)
		backup.TypedSpec().Value.Snapshot, backup.TypedSpec().Value.CreatedAt = s.name(), timestamppb.New(s.taken)
		p.outputs = append(p.outputs, backup)
	}
	p.outputs = append(p.outputs, status)
}

func validateManualBackup(old, manual *omnires.EtcdManualBackup) error {
	at := manual.TypedSpec().Value.GetBackupAt().AsTime()
	if unchanged := old != nil && at.Equal(old.TypedSpec().Value.GetBackupAt().AsTime()); !unchanged && time.Since(at).Abs() > manualBackupSlack {
		return errors.New("the time of a manual backup must be within a minute of now")
	}
	return nil
}

// snapshotFor returns what a new control plane starts from, or nil. Omni holds the key to a backup only while the
// cluster that it was taken from exists.
func (s *Server) snapshotFor(set *omnires.MachineSet) (*snapshot, error) {
	wanted := set.TypedSpec().Value.GetBootstrapSpec()
	if wanted == nil {
		return nil, nil
	}
	for _, c := range s.clusters {
		if c.uuid != wanted.GetClusterUuid() {
			continue
		}
		for _, found := range c.backups.snapshots {
			if found.name() == wanted.GetSnapshot() {
				return &found, nil
			}
		}
		return nil, fmt.Errorf("the cluster %q has no backup %q", c.name, wanted.GetSnapshot())
	}
	return nil, fmt.Errorf("no cluster has the UUID %q", wanted.GetClusterUuid())
}

// restore leaves out the old cluster's Nodes, which Omni would delete after a while.
func (s *Server) restore(ctx context.Context, c *cluster, from *snapshot) error {
	store, ok := s.options.Workloads.(Snapshots)
	if !ok || from == nil {
		return nil
	}
	contents := maps.Clone(from.contents)
	maps.DeleteFunc(contents, func(key string, _ []byte) bool { return strings.HasPrefix(key, "minions/") })
	return store.Restore(ctx, c.uuid, contents)
}
