package opennebula

// lockAll is the level that stands for all three.
const lockAll = 4

// accessMethods returns chmod, lock and unlock for one kind.
func accessMethods[T owned](prefix string, of in[T]) map[string]method {
	return map[string]method{
		prefix + ".chmod":  {"iiiiiiiiii", "b", func(c *cloud, req *request) (any, error) { return of(c).chmod(req) }},
		prefix + ".lock":   {"ii", "b", func(c *cloud, req *request) (any, error) { return of(c).lock(req, c) }},
		prefix + ".unlock": {"i", "", func(c *cloud, req *request) (any, error) { return of(c).unlock(req) }},
	}
}

// chmod takes one parameter per bit, where -1 leaves it as it is.
func (p *pool[T]) chmod(req *request) (any, error) {
	item, err := p.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	o := item.meta()
	changed := o.mode
	for i := range permissionNames {
		switch req.number(2 + i) {
		case -1:
		case 0:
			changed &^= ownerUse >> i
		case 1:
			changed |= ownerUse >> i
		default:
			return nil, invalid("New permission values must be -1, 0 or 1")
		}
	}
	if (changed^o.mode)&anyoneAdministers != 0 {
		if err := o.authorize(p.kind, req.caller, administer); err != nil {
			return nil, err
		}
	}
	o.mode = changed
	return o.id, nil
}

func (p *pool[T]) lock(req *request, c *cloud) (any, error) {
	o, err := p.lockable(req)
	if err != nil {
		return nil, err
	}
	level := right(req.number(2))
	if level == lockAll {
		level = use
	}
	if level < use || level > administer {
		return nil, refuse(codeAction, "Wrong lock level specified")
	}
	if test := req.flag(3); test && o.lock != nil {
		return nil, refuse(codeAction, "%d", o.lock.since.Unix())
	}
	if o.lock != nil && o.lock.owner != req.caller.id && !req.caller.admin() {
		return nil, refuse(codeAction, "Error trying to lock the resource.")
	}
	o.lock = &lock{level: level, owner: req.caller.id, since: c.now}
	return o.id, nil
}

func (p *pool[T]) unlock(req *request) (any, error) {
	o, err := p.lockable(req)
	if err != nil {
		return nil, err
	}
	if !req.caller.admin() && (o.lock == nil || o.lock.owner != req.caller.id) {
		return nil, refuse(codeAction, "Cannot unlock: Lock is owned by another user")
	}
	o.lock = nil
	return o.id, nil
}

// lockable returns an object that the caller could manage but for its lock.
func (p *pool[T]) lockable(req *request) (*object, error) {
	item, ok := p.byID[req.number(1)]
	if !ok {
		return nil, missing(p.kind, req.number(1))
	}
	unlocked := *item.meta()
	unlocked.lock = nil
	return item.meta(), unlocked.authorize(p.kind, req.caller, manage)
}
