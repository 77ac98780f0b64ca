package faults_test

import (
	"encoding/xml"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"

	chamisim "github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

// Only the infrastructure provider talks to OpenNebula and OpenCHAMI.

var (
	accepted     = regexp.MustCompile(`<boolean>1</boolean>`)
	templateName = regexp.MustCompile(`(?m)^NAME\s*=\s*"([^"]*)"|<NAME>([^<]*)`)
	xnamePattern = regexp.MustCompile(`x\d+c\d+s\d+b\d+n\d+`)
	powerChange  = regexp.MustCompile(`"(?:ResetType|BootSourceOverride\w+|operation)":"(\w+)"`)
)

// xmlrpcCall is a call whose first parameter is the credential.
type xmlrpcCall struct {
	Method string `xml:"methodName"`
	Params []struct {
		Text string `xml:",any"`
	} `xml:"params>param>value"`
}

func (c *cluster) tapOpenNebula(w http.ResponseWriter, req *http.Request) {
	p := c.run.providers[infrastructureProvider].process()
	req, body, err := withBody(req)
	var call xmlrpcCall
	if err != nil || xml.Unmarshal(body, &call) != nil || !c.links[openNebulaAPI].admit(req.Context()) || p.dead() {
		panic(http.ErrAbortHandler)
	}
	reply := httptest.NewRecorder()
	serve := func() bool {
		c.one.ServeHTTP(reply, req)
		return accepted.Match(reply.Body.Bytes())
	}
	if !tap.IsWrite(call.Method) {
		serve()
		if strings.HasPrefix(call.Method, "one.vmpool.") {
			p.awaitRelease(req.Context())
		}
	} else if !c.run.pass(p, c.describeOpenNebula(call), serve) {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // The caller has gone.
}

func (c *cluster) describeOpenNebula(call xmlrpcCall) write {
	w, params := write{target: openNebulaAPI, verb: call.Method}, call.Params[1:]
	if call.Method == "one.vm.action" {
		w.fields, params = []string{params[0].Text}, params[1:]
	}
	id, err := strconv.Atoi(params[0].Text)
	if vm, found := c.one.VM(id); err == nil && found && strings.HasPrefix(call.Method, "one.vm.") {
		w.role = masked(vm.Name)
	} else if name := templateName.FindStringSubmatch(params[0].Text); name != nil {
		w.role = masked(name[1] + name[2])
	}
	return w
}

func (c *cluster) tapOpenCHAMI(method string, req *http.Request, body []byte, serve func() int) bool {
	if req.UserAgent() == siteAdministrator {
		serve()
		return true
	}
	p := c.run.providers[infrastructureProvider].process()
	if !c.links[openCHAMIAPI].admit(req.Context()) || p.dead() {
		return false
	}
	// A new session tries its rights by deleting a group that cannot exist.
	if (chamisim.Calls{method: 1}).Writes() == 0 || strings.Contains(req.URL.Path, "/groups/omnebula-probe-") {
		serve()
		if method == "smd GET /groups" {
			p.awaitRelease(req.Context())
		}
		return true
	}
	return c.run.pass(p, c.describeOpenCHAMI(method, req.URL.Path+string(body)), func() bool {
		status := serve()
		return status >= http.StatusOK && status < http.StatusMultipleChoices
	})
}

// describeOpenCHAMI takes the role from the claim of the node that a request names.
func (c *cluster) describeOpenCHAMI(method, text string) write {
	w := write{target: openCHAMIAPI, verb: method}
	for _, change := range powerChange.FindAllStringSubmatch(text, -1) {
		w.fields = append(w.fields, change[1])
	}
	if xname := xnamePattern.FindString(text); xname != "" {
		for _, group := range c.site.Groups() {
			if strings.HasSuffix(group.Label, xname) {
				text += group.Description
			}
		}
	}
	if strings.Contains(text, c.deployment().Name) {
		w.role = "worker"
	}
	return w
}
