// Package opennebula simulates the XML-RPC API of OpenNebula 7.4 for the sandbox and for tests.
//
// It refuses what the real server refuses, in the same words, and keeps its traps: VM names repeat, short lists drop
// custom attributes, "$" is expanded in CONTEXT, and an accepted terminate may come to nothing. Nothing runs
// in the background: whatever was due happens when it is next asked.
package opennebula

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// Version is the OpenNebula version that the simulator reports.
const Version = "7.4.0"

// Options configure a Simulator. With the zero value, a new VM runs by the time of the next call.
type Options struct {
	// ScheduleDelay is how long a VM stays PENDING before the scheduler looks at it.
	ScheduleDelay time.Duration
	// StepDelay is how long every other passing state lasts, such as PROLOG, BOOT, SHUTDOWN and EPILOG.
	StepDelay time.Duration
	// OneGateEndpoint is the URL at which the caller serves Simulator.OneGate, for the contexts with TOKEN=YES.
	OneGateEndpoint string
	// FirstVMID is the ID of the first VM, as in an installation that has had others.
	FirstVMID int
	// Now is the clock. It defaults to time.Now.
	Now func() time.Time
}

// Simulator is an OpenNebula front end. It answers XML-RPC on every path, and is safe for concurrent use.
type Simulator struct {
	options Options

	mu    sync.Mutex
	cloud *cloud
	// original is the first installation, while another one answers in its place.
	original *cloud
}

// New returns a simulator that holds the fixture: the users, networks, image and template named by this package's constants.
func New(options Options) *Simulator {
	if options.Now == nil {
		options.Now = time.Now
	}
	s := &Simulator{options: options, cloud: newFixture(options)}
	s.cloud.vms.nextID = options.FirstVMID
	return s
}

// ServeHTTP answers one XML-RPC call.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Connection", "close")
	if r.Method != http.MethodPost {
		http.Error(w, "POST is the only HTTP method this server understands", http.StatusMethodNotAllowed)
		return
	}
	req, err := decodeRequest(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	var result any
	if err == nil {
		result, err = s.call(r.Context(), req)
	}
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	_, _ = w.Write([]byte(encodeResponse(req.Method, result, err))) // A client that has gone needs no reply.
}

func (s *Simulator) call(ctx context.Context, req *request) (any, error) {
	if req.Method == imageAllocateMethod {
		// Only a valid call may start a download, and no other call waits for it.
		_, err := s.lock().admit(req)
		s.mu.Unlock()
		if err == nil {
			err = readImageSource(ctx, req)
		}
		if err != nil {
			return nil, err
		}
	}
	c := s.lock()
	defer s.mu.Unlock()
	m, err := c.admit(req)
	if err != nil {
		return nil, err
	}
	return m.run(c, req)
}

// lock returns the current installation, brought up to the present. The caller unlocks s.mu.
func (s *Simulator) lock() *cloud {
	s.mu.Lock()
	s.cloud.advance(s.options.Now())
	return s.cloud
}

// cloud is the whole state of one installation.
type cloud struct {
	options Options
	now     time.Time

	users          []*user
	groups         map[int]*group
	hosts          []host
	images         pool[*image]
	networks       pool[*network]
	templates      pool[*vmTemplate]
	vms            pool[*vm]
	routers        pool[*router]
	vmGroups       pool[*vmGroup]
	securityGroups pool[*securityGroup]
	datastores     pool[*datastore]
	documents      pool[*document]
	// moving holds the VMs that are in a passing state, so that a call need not visit the others.
	moving map[int]*vm

	noCapacity bool
	stalled    map[Step]bool
	failures   map[Step]int
}

func newCloud(options Options) *cloud {
	return &cloud{
		options:        options,
		now:            options.Now(),
		images:         newPool[*image](imageKind),
		networks:       newPool[*network](networkKind),
		templates:      newPool[*vmTemplate](templateKind),
		vms:            newPool[*vm](vmKind),
		routers:        newPool[*router](routerKind),
		vmGroups:       newPool[*vmGroup](vmGroupKind),
		securityGroups: newPool[*securityGroup](securityGroupKind),
		datastores:     newPool[*datastore](datastoreKind),
		documents:      newPool[*document](documentKind),
		groups:         map[int]*group{},
		moving:         map[int]*vm{},
		stalled:        map[Step]bool{},
		failures:       map[Step]int{},
	}
}

// Each of these finds a pool, for the methods that work alike on many kinds.
func vms(c *cloud) *pool[*vm]                       { return &c.vms }
func images(c *cloud) *pool[*image]                 { return &c.images }
func networks(c *cloud) *pool[*network]             { return &c.networks }
func templates(c *cloud) *pool[*vmTemplate]         { return &c.templates }
func routers(c *cloud) *pool[*router]               { return &c.routers }
func vmGroups(c *cloud) *pool[*vmGroup]             { return &c.vmGroups }
func securityGroups(c *cloud) *pool[*securityGroup] { return &c.securityGroups }
func documents(c *cloud) *pool[*document]           { return &c.documents }
