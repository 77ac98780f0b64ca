package openchami

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

const (
	restartOperation = "init"
	onOperation      = "on"
	offOperation     = "force-off"
)

// transition is a change that power-control has accepted.
type transition struct {
	ID        string `json:"transitionID"`
	operation string
}

// transitions remembers each node's latest transition until its outcome has been seen.
type transitions struct{ byNode sync.Map }

// powerControl controls a node through the power-control service.
type powerControl struct {
	api         service
	xname       string
	transitions *transitions
}

// underWay returns the operation that is running, if any. A failed one is an error, once.
func (p powerControl) underWay(ctx context.Context) (string, error) {
	stored, _ := p.transitions.byNode.Load(p.xname)
	latest, ok := stored.(transition)
	if !ok {
		return "", nil
	}
	outcome, err := getNamed[struct {
		TransitionStatus string
		Tasks            []struct{ TaskStatus, TaskStatusDescription, Error string }
	}](ctx, p.api, "/transitions", latest.ID)
	// An answer that will not change, such as that the record has expired, must not block the node for good.
	if kind := KindOf(err); kind != "" && kind != NotFound && kind != Refused {
		return "", err
	}
	if err == nil && outcome.TransitionStatus != "completed" && outcome.TransitionStatus != "aborted" {
		return latest.operation, nil
	}
	p.transitions.byNode.CompareAndDelete(p.xname, latest)
	for _, task := range outcome.Tasks {
		if task.TaskStatus != "succeeded" {
			return "", failure(Refused, "power-control: %s of %s did not succeed: %s",
				latest.operation, p.xname, quotable(cmp.Or(task.Error, task.TaskStatusDescription, task.TaskStatus)))
		}
	}
	return "", nil
}

// State can be half a minute old, since power-control samples the BMCs.
func (p powerControl) State(ctx context.Context) (PowerState, error) {
	if operation, err := p.underWay(ctx); err != nil {
		return "", err
	} else if operation != "" {
		return PowerChanging, nil
	}
	answer, err := get[struct {
		Status []struct{ XName, PowerState, Error string }
	}](ctx, p.api, "/power-status?xname="+url.QueryEscape(p.xname))
	if err != nil {
		return "", err
	}
	for _, status := range answer.Status {
		switch {
		case status.XName != p.xname:
		case strings.EqualFold(status.PowerState, "on"):
			return PowerOn, nil
		case strings.EqualFold(status.PowerState, "off"):
			return PowerOff, nil
		default:
			return "", failure(NotSent, "power-control does not know whether %s is on: %s", p.xname, quotable(cmp.Or(status.Error, status.PowerState)))
		}
	}
	return "", failure(NotFound, "power-control does not know %s", p.xname)
}

var errNoBootDevice = failure(Unsupported, "power-control cannot choose a boot device")

func (p powerControl) NetworkBootOnce(context.Context) error { return errNoBootDevice }

func (p powerControl) DiskBootAlways(context.Context) error { return errNoBootDevice }

func (p powerControl) CancelNetworkBoot(context.Context) error { return nil }

func (p powerControl) On(ctx context.Context) error { return p.start(ctx, onOperation) }

func (p powerControl) Restart(ctx context.Context) error { return p.start(ctx, restartOperation) }

func (p powerControl) Off(ctx context.Context) error { return p.start(ctx, offOperation) }

func (p powerControl) start(ctx context.Context, operation string) error {
	switch running, err := p.underWay(ctx); {
	case KindOf(err) == Unanswered:
		return failure(NotSent, "%v", err)
	case err != nil || running == operation:
		return err
	case running != "":
		return failure(Busy, "waiting for power-control to end the %s of %s", running, p.xname)
	}
	type location struct {
		XName string `json:"xname"`
	}
	body := struct {
		Operation string     `json:"operation"`
		Location  []location `json:"location"`
	}{operation, []location{{p.xname}}}
	started, err := decoded[transition](ctx, p.api, call{method: http.MethodPost, path: "/transitions", body: body})
	if err != nil {
		return err
	}
	if started.ID == "" {
		return p.api.strange()
	}
	started.operation = operation
	p.transitions.byNode.Store(p.xname, started)
	return nil
}
