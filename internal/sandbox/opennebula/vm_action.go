package opennebula

import "maps"

// action maps the states that accept it to the states that it leads to.
type action struct {
	verb  string
	moves map[state]state
}

var terminate = action{"terminate", map[state]state{
	statePending: stateDone, stateHold: stateDone, stateCloning: stateDone, stateCloningFailure: stateDone, stateDone: stateDone,
	stateRunning: stateShutdown, stateUnknown: stateShutdown,
	statePoweroff: stateEpilog, stateSuspended: stateEpilog, stateStopped: stateEpilog, stateUndeployed: stateEpilog,
	stateBootFailure: stateCleanupDelete, statePrologFailure: stateCleanupDelete, stateEpilogFailure: stateCleanupDelete,
}}

var (
	powerOff = action{"power off", map[state]state{stateRunning: stateShutdownPoweroff, stateUnknown: stateShutdownPoweroff}}
	undeploy = action{"undeploy", map[state]state{
		stateRunning: stateShutdownUndeploy, stateUnknown: stateShutdownUndeploy, statePoweroff: stateShutdownUndeploy,
	}}
	resume = action{"resume", map[state]state{
		statePoweroff: stateBootPoweroff, stateSuspended: stateBootPoweroff, stateUnknown: stateBootPoweroff,
		stateStopped: statePending, stateUndeployed: statePending,
	}}
	reboot = action{"reboot", map[state]state{stateRunning: stateRunning}}
	retry  = action{"perform a retry on", map[state]state{
		statePrologFailure: stateProlog, stateBootFailure: stateBoot, stateEpilogFailure: stateEpilog, stateRunning: stateRunning,
	}}
)

var actions = map[string]action{
	"terminate":      terminate,
	"terminate-hard": terminate.with(stateShutdown, stateShutdown),
	"poweroff":       powerOff,
	"poweroff-hard":  powerOff,
	"undeploy":       undeploy,
	"undeploy-hard":  undeploy,
	"reboot":         reboot,
	"reboot-hard":    reboot,
	"resume":         resume,
	"hold":           {"hold", map[state]state{statePending: stateHold}},
	"release":        {"release", map[state]state{stateHold: statePending}},
	"suspend":        {"suspend", map[state]state{stateRunning: stateSaveSuspend}},
	"stop":           {"stop", map[state]state{stateRunning: stateSaveStop, stateSuspended: stateSaveStop}},
}

func (a action) with(from, to state) action {
	a.moves = maps.Clone(a.moves)
	a.moves[from] = to
	return a
}

func (c *cloud) perform(a action, v *vm) error {
	next, ok := a.moves[v.state]
	if !ok {
		return refuse(codeAction, "Could not %s VM %d, wrong state %s.", a.verb, v.id, v.state.name)
	}
	if next != v.state {
		c.enter(v, next, c.now)
	}
	if a.verb == reboot.verb {
		v.boots++
	}
	return nil
}

func (c *cloud) vmAction(req *request) (any, error) {
	name := req.text(1)
	a, ok := actions[name]
	if !ok {
		return nil, refuse(codeAction, "Action %q is not supported", name)
	}
	v, err := c.vms.get(req.number(2), req.caller, manage)
	if err != nil {
		return nil, err
	}
	switch err := c.perform(a, v); {
	case err == nil:
		return v.id, nil
	case a.verb == terminate.verb:
		return nil, refuse(codeAction, "Error performing action %q: %v", name, err)
	default:
		return nil, refuse(codeAction, "Error performing action %q: This action is not available for state %s", name, v.state.name)
	}
}

const (
	recoverRetry  = 2
	recoverDelete = 3
)

func (c *cloud) vmRecover(req *request) (any, error) {
	v, err := c.vms.get(req.number(1), req.caller, administer)
	if err != nil {
		return nil, err
	}
	switch req.number(2) {
	case recoverRetry:
		return v.id, c.perform(retry, v)
	case recoverDelete:
		c.destroy(v)
		return v.id, nil
	default:
		return nil, refuse(codeAction, "Wrong recovery operation code")
	}
}

func (c *cloud) destroy(v *vm) {
	if v.state != stateDone {
		c.enter(v, stateDone, c.now)
	}
}
