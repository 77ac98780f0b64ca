package lifecycle

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/record"
	"github.com/omnebula/omnebula/internal/recovery"
)

// maxSparedShown keeps a cluster without a CNI from getting a warning for each of its machines.
const maxSparedShown = 10

// remedy is a recovery in words, and what the controllers are asked for.
type remedy struct {
	change
	request recovery.Request
	retry   bool
}

func pausedRefusal(cluster *clusterv1.Cluster) error {
	return conflict("cluster %s is paused, perhaps for a move, so nothing would act on a recovery: unpause it first", refOf(cluster))
}

func decideRecovery(o record.Observation, request RecoverRequest, now time.Time) (*remedy, error) {
	if o.Paused() {
		return nil, pausedRefusal(o.Cluster)
	}
	judge := recovery.NewJudge(o, now)
	targets, err := namedTargets(judge, request)
	if err != nil {
		return nil, err
	}
	chosen := !targets.Empty()
	if !chosen && o.Cluster.DeletionTimestamp.IsZero() {
		targets = judge.Candidates()
	}
	machines, strays := judge.Decide(targets)
	r := &remedy{}
	if err := r.add("Machine", machines, &r.request.Machines, replacing); err != nil {
		return nil, err
	}
	if err := r.add("stray", strays, &r.request.Strays, removing); err != nil {
		return nil, err
	}
	cause := judge.Reported.Cause
	if !chosen && judge.Reported.State.Troubled() && retryable(cause) && !explainedBy(cause, machines) {
		r.addRetry(cause)
	}
	r.summarize(o.Cluster, judge.Standing)
	r.goal = r.end(o.Cluster, cause)
	return r, nil
}

func namedTargets(judge recovery.Judge, request RecoverRequest) (targets recovery.Request, _ error) {
	if len(request.Machines) > recovery.MaxTargets {
		return targets, invalid("machines", "at most %d machines can be named", recovery.MaxTargets)
	}
	if len(request.Strays) > recovery.MaxTargets {
		return targets, invalid("strays", "at most %d strays can be named", recovery.MaxTargets)
	}
	var machines, strays []string
	for _, m := range judge.Members {
		machines = append(machines, m.Name)
	}
	for _, stray := range judge.Candidates().Strays {
		strays = append(strays, record.Printable(stray.Name))
	}
	for _, name := range request.Machines {
		i := slices.Index(machines, name)
		if i < 0 {
			return targets, invalid("machines", "the cluster has no Machine %s", quote(name)).listing(machines)
		}
		targets.Machines = append(targets.Machines, recovery.Target{Name: name, UID: judge.Members[i].UID, Named: true})
	}
	for _, id := range request.Strays {
		if !slices.Contains(strays, id) {
			return targets, invalid("strays", "the cluster has no stray %s", quote(id)).listing(strays)
		}
		targets.Strays = append(targets.Strays, recovery.Target{Name: id, Named: true})
	}
	return targets, nil
}

// add takes in the verdicts on one kind of target. Sparing one that was named refuses the whole request.
func (r *remedy) add(noun string, verdicts []recovery.Verdict, going *[]recovery.Target, describe func(*remedy, recovery.Verdict)) error {
	spared := 0
	for _, v := range verdicts {
		if v.Spared == "" && len(*going) == recovery.MaxTargets {
			v.Spared = fmt.Sprintf("one recovery takes at most %d", recovery.MaxTargets)
		}
		switch name := record.Printable(v.Name); {
		case v.Spared == "":
			*going = append(*going, v.Target)
			describe(r, v)
			continue
		case v.Named:
			return conflict("%s %s is left alone: %s", noun, name, v.Spared)
		case spared >= maxSparedShown:
		case v.OnRequest:
			r.warn("The %s %s is left alone unless you name it: %s.", noun, name, strings.TrimSuffix(v.Spared, "."))
		default:
			r.warn("The %s %s is left alone: %s.", noun, name, strings.TrimSuffix(v.Spared, "."))
		}
		spared++
	}
	if spared > maxSparedShown {
		r.warn("So are %d more.", spared-maxSparedShown)
	}
	return nil
}

func replacing(r *remedy, v recovery.Verdict) {
	cause := strings.TrimSuffix(clusterstate.Explain(v.Cause), ".")
	if v.Member.Spec.InfrastructureRef.Kind == "OpenNebulaMachine" {
		r.effect("Machine %s is replaced, and its VM is destroyed with its disks. Cause: %s.", v.Name, cause)
		return
	}
	r.effect("Machine %s is replaced, and its host is wiped. Cause: %s.", v.Name, cause)
	if v.Member.OmniID() != "" {
		r.warn("Machine %s stays until its host is connected and can be wiped, or an administrator gives up on the wipe.", v.Name)
	}
}

func removing(r *remedy, v recovery.Verdict) {
	if id := record.Printable(v.Name); v.Stray.Connected {
		r.effect("The stray %s is connected. It is taken out of the Omni cluster without a drain, and wiped.", id)
	} else {
		r.effect("The stray %s is not connected. It is removed from Omni without a wipe, and its disks keep their data.", id)
	}
}

func retryable(cause *record.Cause) bool {
	return cause.Failure || cause.Reason == infrav1.RouterFailedReason
}

// explainedBy reports whether the cause is a machine's own failure, which no retry mends.
func explainedBy(cause *record.Cause, machines []recovery.Verdict) bool {
	return slices.ContainsFunc(machines, func(v recovery.Verdict) bool {
		return v.Cause != nil && v.Cause.Kind == cause.Kind && v.Cause.Name == cause.Name && v.Cause.Reason == cause.Reason
	})
}

func (r *remedy) addRetry(cause *record.Cause) {
	r.retry = true
	r.effect("The failed step is tried again: %s.", strings.TrimSuffix(clusterstate.Explain(cause), "."))
	switch cause.Reason {
	case infrav1.RouterFailedReason:
		r.effect("The router's VMs that do not run are terminated, and new ones are made. They hold no data.")
	case infrav1.ImageFailedReason:
		r.effect("An image whose import ended in an error is deleted and imported again.")
	default:
		r.warn("The step fails again unless its cause has been removed.")
	}
}

func (r *remedy) summarize(cluster *clusterv1.Cluster, standing record.Standing) {
	var parts []string
	if r.retry {
		parts = append(parts, "retry the failed step")
	}
	if n := len(r.request.Machines); n > 0 {
		parts = append(parts, "replace "+english.Plural(n, "machine", ""))
	}
	if n := len(r.request.Strays); n > 0 {
		parts = append(parts, "remove "+english.Plural(n, "stray", "")+" from Omni")
	}
	r.Destructive, r.Unchanged = !r.request.Empty(), len(parts) == 0
	r.Summary = fmt.Sprintf("Recover cluster %s: %s.", refOf(cluster), strings.Join(parts, ", "))
	switch {
	case r.Unchanged:
		r.Summary = fmt.Sprintf("Cluster %s is %s, with nothing to retry, replace or remove.", refOf(cluster), standing.State)
		if standing.Cause != nil && len(r.Warnings) == 0 {
			r.warn("It waits for %s.", strings.TrimSuffix(clusterstate.Explain(standing.Cause), "."))
		}
	case r.Destructive && metav1.HasAnnotation(cluster.ObjectMeta, controlplanev1.RecoverAnnotation):
		r.warn("An earlier recovery has not been carried out yet, as when Omni cannot be reached. This one takes its place.")
	}
}
