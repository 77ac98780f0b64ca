package openchami

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

// metadata is what metadata-service and the cloud-init server hold.
type metadata struct {
	groups    *collection[metadataGroup]
	instances *collection[instanceInfo]

	cloudInitGroups    map[string]cloudInitGroup
	cloudInitInstances map[string]cloudInitInstance
}

type metadataGroup struct {
	Description string            `json:"description,omitempty"`
	Template    string            `json:"template"`
	MetaData    map[string]string `json:"metaData,omitempty"`
}

type instanceInfo struct {
	InstanceID    string `json:"instance_id"`
	Hostname      string `json:"hostname,omitempty"`
	LocalHostname string `json:"local_hostname,omitempty"`
}

func (s *Server) newMetadata() metadata {
	m := metadata{newCollection[metadataGroup](s, "Group"), newCollection[instanceInfo](s, "InstanceInfo"), map[string]cloudInitGroup{}, map[string]cloudInitInstance{}}
	m.groups.validate = func(g metadataGroup) error {
		_, err := g.render(&Component{ID: "x0c0s0b0n0", Role: "Compute"}, instanceInfo{})
		return err
	}
	return m
}

func (s *Server) routeMetadata(rt router) {
	s.metadata.groups.route(rt)
	s.metadata.instances.route(rt)
	info := func(xname string) instanceInfo {
		if item := s.metadata.instances.named(xname); item != nil {
			return item.Spec
		}
		return instanceInfo{}
	}
	s.routeNoCloud(rt, info, func(c *Component, group string) (string, error) {
		if item := s.metadata.groups.named(group); item != nil {
			return item.Spec.render(c, info(c.ID))
		}
		return emptyCloudConfig, nil
	})
}

var (
	templateComment  = regexp.MustCompile(`\{#.*?#\}`)
	templateVariable = regexp.MustCompile(`\{\{.*?\}\}`)
)

// render stands for pongo2, as far as comments and plain variables go.
func (g metadataGroup) render(c *Component, info instanceInfo) (rendered string, err error) {
	if g.Template == "" {
		return "", errors.New("template is required")
	}
	if strings.Contains(g.Template, "{%") {
		return "", errors.New("template tags are not simulated")
	}
	info = info.withDefaults(c)
	variables := merged(map[string]string{
		"hostname": info.Hostname, "local_hostname": info.LocalHostname, "instance_id": info.InstanceID, "nid": strconv.Itoa(c.NID), "role": c.Role,
	}, g.MetaData)
	rendered = templateVariable.ReplaceAllStringFunc(templateComment.ReplaceAllString(g.Template, ""), func(expression string) string {
		name := strings.Trim(expression, "{} ")
		value, known := variables[name]
		if !known {
			err = fmt.Errorf("missing required variables: [%s]", name)
		}
		return value
	})
	if err != nil {
		return "", err
	}
	if _, err := yaml.YAMLToJSON([]byte(rendered)); err != nil {
		return "", fmt.Errorf("rendered template is not valid YAML: %w", err)
	}
	return rendered, nil
}

func (i instanceInfo) withDefaults(c *Component) instanceInfo {
	name := fmt.Sprintf("nid%04d", c.NID)
	return instanceInfo{cmp.Or(i.InstanceID, c.ID), cmp.Or(i.Hostname, name), cmp.Or(i.LocalHostname, name)}
}

const emptyCloudConfig = "#cloud-config\n"

// routeNoCloud adds what both servers offer to nodes. There is no user data: content hangs on a node's groups.
func (s *Server) routeNoCloud(rt router, info func(xname string) instanceInfo, content func(c *Component, group string) (string, error)) {
	serve := func(body string) reply { return text(http.StatusOK, "text/plain; charset=utf-8", body) }
	rt.public("GET /user-data", func(*http.Request) reply { return serve(emptyCloudConfig) })
	rt.public("GET /meta-data", s.withCaller(func(_ *http.Request, c *Component) reply {
		i := info(c.ID).withDefaults(c)
		return serve(lines("instance-id: "+i.InstanceID, "local-hostname: "+i.LocalHostname, "hostname: "+i.Hostname))
	}))
	rt.public("GET /vendor-data", s.withCaller(func(_ *http.Request, c *Component) reply {
		files := each(s.copies.groups[c.ID], func(group string) string { return s.url + rt.prefix + "/" + group + ".yaml" })
		return serve(lines(append([]string{"#include"}, files...)...))
	}))
	rt.public("GET /{file}", s.withCaller(func(r *http.Request, c *Component) reply {
		group, isYAML := strings.CutSuffix(r.PathValue("file"), ".yaml")
		if !isYAML || !slices.Contains(s.copies.groups[c.ID], group) {
			return plainError(http.StatusNotFound, "node is not a member of the group")
		}
		body, err := content(c, group)
		if err != nil {
			return plainError(http.StatusInternalServerError, err.Error())
		}
		return serve(body)
	}))
}

// withCaller believes X-Forwarded-For, as the real servers do.
func (s *Server) withCaller(handle func(*http.Request, *Component) reply) handler {
	return func(r *http.Request) reply {
		address, _, _ := strings.Cut(r.Header.Get("X-Forwarded-For"), ",")
		for xname, sys := range s.smd.systems {
			calls := slices.ContainsFunc(sys.Interfaces, func(nic registeredNIC) bool { return nic.IP != "" && nic.IP == strings.TrimSpace(address) })
			if c := s.smd.components[xname]; calls && c != nil {
				return handle(r, c)
			}
		}
		return plainError(http.StatusNotFound, "node not found")
	}
}
