package opennebula

import "fmt"

const (
	// Unlimited lifts a quota.
	Unlimited = -1
	// Always makes a step fail until it is told otherwise.
	Always = -1
)

// Steps returns every Step.
func Steps() []Step {
	return []Step{StepProlog, StepBoot, StepShutdown, StepEpilog, StepImageCopy}
}

// Fail makes the next n runs of a step fail: Always for all of them, 0 for none.
func (s *Simulator) Fail(step Step, n int) {
	c := s.lock()
	defer s.mu.Unlock()
	c.failures[step] = n
}

// BounceTerminates makes the next n terminates of running VMs succeed as calls, and yet leave the VM RUNNING.
func (s *Simulator) BounceTerminates(n int) {
	s.Fail(StepShutdown, n)
}

// Stall keeps everything that reaches a step there, until it is called again with false.
func (s *Simulator) Stall(step Step, stalled bool) {
	c := s.lock()
	defer s.mu.Unlock()
	c.stalled[step] = stalled
}

// SetNoCapacity leaves new VMs PENDING, with the scheduler's message about memory, until it is called again with false.
func (s *Simulator) SetNoCapacity(full bool) {
	c := s.lock()
	defer s.mu.Unlock()
	c.noCapacity = full
}

// ExhaustLeases puts a network's free addresses on hold, and those that become free, until RestoreLeases.
func (s *Simulator) ExhaustLeases(networkName string) error {
	return s.setExhausted(networkName, true)
}

// RestoreLeases undoes ExhaustLeases.
func (s *Simulator) RestoreLeases(networkName string) error {
	return s.setExhausted(networkName, false)
}

// DestroyVM makes a VM DONE at once, whatever its state, as an administrator can.
func (s *Simulator) DestroyVM(id int) error {
	return s.withVM(id, func(c *cloud, v *vm) error {
		c.destroy(v)
		return nil
	})
}

// PowerOffVM puts a running VM in POWEROFF at once, as when its guest halts.
func (s *Simulator) PowerOffVM(id int) error {
	return s.performOn(id, action{"power off", map[state]state{stateRunning: statePoweroff}})
}

// LoseVM puts a running VM in UNKNOWN, as when its host stops answering.
func (s *Simulator) LoseVM(id int) error {
	return s.performOn(id, action{"lose", map[state]state{stateRunning: stateUnknown}})
}

// ResumeVM boots a VM that is powered off or lost.
func (s *Simulator) ResumeVM(id int) error {
	return s.performOn(id, resume)
}

// RetryVM repeats the step that a VM failed in, as an administrator can. Its ERROR attribute stays.
func (s *Simulator) RetryVM(id int) error {
	return s.performOn(id, retry)
}

// BackUpVM puts a VM in a backup state, in which it cannot be terminated, until FinishBackup.
func (s *Simulator) BackUpVM(id int) error {
	return s.performOn(id, action{"back up", map[state]state{stateRunning: stateBackup, statePoweroff: stateBackupPoweroff}})
}

// FinishBackup undoes BackUpVM.
func (s *Simulator) FinishBackup(id int) error {
	return s.performOn(id, action{"finish the backup of", map[state]state{stateBackup: stateRunning, stateBackupPoweroff: statePoweroff}})
}

// LockVM locks a VM as the administrator, so that its owner can only read it.
func (s *Simulator) LockVM(id int) error {
	return s.withVM(id, func(c *cloud, v *vm) error {
		v.lock = &lock{level: use, owner: c.userNamed(AdminUser).id, since: c.now}
		return nil
	})
}

// UnlockVM removes a VM's lock, whoever set it.
func (s *Simulator) UnlockVM(id int) error {
	return s.withVM(id, func(_ *cloud, v *vm) error {
		v.lock = nil
		return nil
	})
}

// AddImage adds a ready image that every user may use, and returns its ID.
func (s *Simulator) AddImage(name string) (int, error) {
	c := s.lock()
	defer s.mu.Unlock()
	admin := c.userNamed(AdminUser)
	if err := c.images.checkNewName(name, admin); err != nil {
		return 0, fmt.Errorf("adding image %q: %w", name, err)
	}
	return c.addSharedImage(admin, name), nil
}

// ShareTemplate lets every user use a VM template, such as one that the administrator made with restricted attributes.
func (s *Simulator) ShareTemplate(id int) error {
	c := s.lock()
	defer s.mu.Unlock()
	t, ok := c.templates.byID[id]
	if !ok {
		return fmt.Errorf("there is no VM template %d", id)
	}
	t.mode |= otherUse
	return nil
}

// BecomeAnotherInstallation answers from a new fixture: the same credentials and names, no VMs, and IDs that start
// again. The first installation is kept for RestoreInstallation.
func (s *Simulator) BecomeAnotherInstallation() {
	c := s.lock()
	defer s.mu.Unlock()
	if s.original == nil {
		s.original = c
	}
	s.cloud = newFixture(s.options)
}

// RestoreInstallation undoes BecomeAnotherInstallation.
func (s *Simulator) RestoreInstallation() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.original != nil {
		s.cloud, s.original = s.original, nil
	}
}

func (s *Simulator) setExhausted(name string, exhausted bool) error {
	c := s.lock()
	defer s.mu.Unlock()
	n, ok := c.networks.named(name, c.userNamed(AdminUser).id)
	if !ok {
		return fmt.Errorf("there is no network %q", name)
	}
	for _, r := range n.ranges {
		r.exhausted = exhausted
	}
	return nil
}

func (s *Simulator) withVM(id int, change func(*cloud, *vm) error) error {
	c := s.lock()
	defer s.mu.Unlock()
	v, ok := c.vms.byID[id]
	if !ok {
		return fmt.Errorf("there is no VM %d", id)
	}
	return change(c, v)
}

func (s *Simulator) performOn(id int, a action) error {
	return s.withVM(id, func(c *cloud, v *vm) error { return c.perform(a, v) })
}
