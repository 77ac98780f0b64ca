package openchami

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestDataThatMetadataServiceWouldAlterIsRefused(t *testing.T) {
	g := parallel(t)
	g.Expect(metadataService{}.Check([]byte("#cloud-config\r\nruncmd: [{a: b}]\r\n"))).To(Succeed())
	for data, cause := range map[string]string{
		"#cloud-config\nname: '{{ ds.meta_data.hostname }}'": `"{{" in line 2`,
		"runcmd: ['echo ${#list}']":                          `"{#" in line 1`,
		"a: '{% raw %}'":                                     `"{%" in line 1`,
		"a: \xff":                                            "not UTF-8",
		"#!/bin/sh\necho secret":                             "YAML mapping",
		strings.Repeat("[", 100_000):                         "YAML mapping",
	} {
		g.Expect(metadataService{}.Check([]byte(data))).To(failWith(Refused, cause))
		g.Expect(cloudInit{}.Check([]byte(data))).To(Succeed())
	}
	g.Expect(cloudInit{}.Check(make([]byte, MaxData+1))).To(failWith(Refused, "512 KiB"))
}

func TestARefusalDoesNotRepeatTheData(t *testing.T) {
	g, s := parallel(t), unpolled(t, served(t, answer(422, "cannot read 'token: secret'")))
	g.Expect(cloudInit{s.smd}.Put(t.Context(), "g", []byte("token: secret"))).To(MatchError("SMD answers with HTTP status 422"))
}
