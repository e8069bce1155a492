BEGIN TRANSACTION;
CREATE TABLE acceptances (
	run_id VARCHAR NOT NULL, 
	accepter VARCHAR NOT NULL, 
	reason VARCHAR NOT NULL, 
	cause VARCHAR NOT NULL, 
	audit_hash VARCHAR NOT NULL, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
CREATE TABLE audit_head (
	id INTEGER NOT NULL, 
	seq BIGINT NOT NULL, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit_head" VALUES(1,2,'615fb0b021c6b184d25700436786962548c93ebefa3a8a7c9fdeea45d8059ff3');
CREATE TABLE audit_log (
	seq BIGINT NOT NULL, 
	run_id TEXT, 
	line TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit_log" VALUES(1,'060ed1610744496a','{"action":"scan","cause":"cujo scan","details":{"base":"1055f54fc583ff08032a372697a5246cc79cf3f4","head":"1f9e41e76e3b0c775b863679e139ffdb199598b1"},"hash":"bc687e26c432859243111d4493dd4a87a298d24245ac61c92cdf709f1092a768","previous":"0000000000000000000000000000000000000000000000000000000000000000","principal":{"id":"0","kind":"operator","name":"root"},"repository":"/tmp/parcel","run_id":"060ed1610744496a","seq":1,"time":"2026-12-30T00:36:18.660+00:00","version":1}');
INSERT INTO "audit_log" VALUES(2,'060ed1610744496a','{"action":"verdict","cause":"cujo scan","details":{"base":"1055f54fc583ff08032a372697a5246cc79cf3f4","cujo_version":"0.1.0","head":"1f9e41e76e3b0c775b863679e139ffdb199598b1","observations_digest":"20c21b4e870046ea3c72d7c43354e07ba02c988d4937b33e9fa9f358b58ec7eb","policy_digest":"44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a","result_digest":"3ca5df96a7bf50b681779280051c7081fc5499060dc751d5c2f7d654b3d8832f","rules":{"test-regression":1},"verdict":"block"},"hash":"615fb0b021c6b184d25700436786962548c93ebefa3a8a7c9fdeea45d8059ff3","previous":"bc687e26c432859243111d4493dd4a87a298d24245ac61c92cdf709f1092a768","principal":{"id":"","kind":"cujo","name":"service"},"repository":"/tmp/parcel","run_id":"060ed1610744496a","seq":2,"time":"2026-12-30T00:36:18.675+00:00","version":1}');
CREATE TABLE grants (
	id VARCHAR NOT NULL, 
	repository VARCHAR NOT NULL, 
	repository_id BIGINT NOT NULL, 
	host VARCHAR NOT NULL, 
	package VARCHAR, 
	policy_digest VARCHAR NOT NULL, 
	granter_kind VARCHAR NOT NULL, 
	granter VARCHAR NOT NULL, 
	granter_id VARCHAR NOT NULL, 
	cause VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	PRIMARY KEY (id)
);
CREATE TABLE model_days (
	day VARCHAR NOT NULL, 
	tokens BIGINT NOT NULL, 
	PRIMARY KEY (day)
);
CREATE TABLE model_questions (
	id INTEGER NOT NULL, 
	repository VARCHAR NOT NULL, 
	asked_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE notices (
	run_id VARCHAR NOT NULL, 
	recipient VARCHAR NOT NULL, 
	sent VARCHAR NOT NULL, 
	message_id BIGINT, 
	pinged BOOLEAN NOT NULL, 
	PRIMARY KEY (run_id, recipient), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE playbook_edits (
	id INTEGER NOT NULL, 
	repository VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	section VARCHAR NOT NULL, 
	replaces VARCHAR NOT NULL, 
	text VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE playbook_versions (
	repository VARCHAR NOT NULL, 
	number INTEGER NOT NULL, 
	review_notes VARCHAR NOT NULL, 
	probe_hints VARCHAR NOT NULL, 
	author VARCHAR NOT NULL, 
	reason VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (repository, number)
);
CREATE TABLE runs (
	id VARCHAR NOT NULL, 
	kind VARCHAR(20) NOT NULL, 
	state VARCHAR(20) NOT NULL, 
	verdict VARCHAR(20), 
	error VARCHAR NOT NULL, 
	repository VARCHAR NOT NULL, 
	repository_id BIGINT, 
	installation_id BIGINT, 
	pull_number INTEGER, 
	branch VARCHAR NOT NULL, 
	base_branch VARCHAR NOT NULL, 
	default_branch VARCHAR NOT NULL, 
	title VARCHAR NOT NULL, 
	author VARCHAR NOT NULL, 
	head_sha VARCHAR NOT NULL, 
	base_sha VARCHAR NOT NULL, 
	policy_sha VARCHAR NOT NULL, 
	requested_by VARCHAR NOT NULL, 
	cause VARCHAR NOT NULL, 
	by_stranger BOOLEAN NOT NULL, 
	use_cache BOOLEAN NOT NULL, 
	starts INTEGER NOT NULL, 
	audit_hash VARCHAR NOT NULL, 
	pull_updated_at DATETIME, 
	created_at DATETIME NOT NULL, 
	started_at DATETIME, 
	finished_at DATETIME, 
	url VARCHAR NOT NULL, 
	check_id BIGINT, 
	check_url VARCHAR NOT NULL, 
	check_digest VARCHAR NOT NULL, 
	review_id BIGINT, 
	review_url VARCHAR NOT NULL, 
	tokens BIGINT NOT NULL, 
	result_json TEXT, 
	observations_zlib BLOB, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('060ed1610744496a','local','finished','block','','/tmp/parcel',NULL,NULL,NULL,'','','','','','1f9e41e76e3b0c775b863679e139ffdb199598b1','1055f54fc583ff08032a372697a5246cc79cf3f4','1055f54fc583ff08032a372697a5246cc79cf3f4','operator:root','cujo scan',0,1,0,'',NULL,'2026-12-30 00:36:17.395560','2026-12-30 00:36:17.395560','2026-12-30 00:36:18.666197','',NULL,'','',NULL,'',0,'{"schema_version":1,"run_id":"060ed1610744496a","verdict":"block","base":"1055f54fc583ff08032a372697a5246cc79cf3f4","head":"1f9e41e76e3b0c775b863679e139ffdb199598b1","mode":"enforce","policy_digest":"44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a","sandbox":"bubblewrap","seconds":1.27,"findings":[{"rule":"test-regression","severity":"critical","title":"tests/test_parcel.py::Grams::test_rounds passes on base and fails on head","package":null,"path":"tests/test_parcel.py","line":11,"evidence":["e1"],"detail":"Traceback (most recent call last):\n  File \"tests/test_parcel.py\", line 11, in test_rounds\n    self.assertEqual(grams(0.0016), 2)\nAssertionError: 1 != 2","advice":"Fix the change or, if the new behaviour is meant, the test.","inconclusive":false,"host":null,"fingerprint":"66cdfb4f4809cf8b"}],"tests":{"base":{"passed":2,"failed":0,"skipped":0},"head":{"passed":1,"failed":1,"skipped":0},"regressions":["tests/test_parcel.py::Grams::test_rounds"],"flaky":[],"new_failing":[],"removed":[],"fixed":[]},"dependencies":[],"evidence":[{"id":"e1","turn":"head","step":1,"kind":"test","target":"tests/test_parcel.py::Grams::test_rounds","detail":"Traceback (most recent call last):\n  File \"/home/builder/project/tests/test_parcel.py\", line 11, in test_rounds\n    self.assertEqual(grams(0.0016), 2)\nAssertionError: 1 != 2","sensors":[],"process":null,"actor":"","stack":[],"count":1,"new":true}],"turns":[{"name":"base","side":"base","commit":"1055f54fc583ff08032a372697a5246cc79cf3f4","cached":false,"sensors":[{"name":"decoy","armed":true,"reason":""},{"name":"proxy","armed":true,"reason":""},{"name":"fsdiff","armed":true,"reason":""},{"name":"audit","armed":true,"reason":""},{"name":"kernel","armed":true,"reason":""}],"caps":[],"steps":[{"name":"uv venv","phase":"install","command":"{ uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3; } && printf ''%s\\n'' ~/project ~/.ci/python/hooks > $(echo ~/.ci/python/root/venv/lib/*/site-packages)/project.pth","exit_code":0,"timed_out":false,"started":0.589,"seconds":0.188,"output":"","processes":[{"id":0,"parent":null,"command":"bash -c { uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3; } && printf ''%s\\n'' ~/project ~/.ci/python/hooks > $(echo ~/.ci/python/root/venv/lib/*/site-packages)/project.pth","count":1,"new":false},{"id":1,"parent":0,"command":"uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3","count":1,"new":false},{"id":2,"parent":1,"command":"ld-linux-x86-64.so.2","count":1,"new":false},{"id":3,"parent":1,"command":"ld-linux-x86-64.so.2 --version","count":1,"new":false},{"id":4,"parent":1,"command":"python3 -I -B -c import sys; sys.path = [__import__(\"os\").fsdecode(b\"~/.cache/uv/.tmp9nAakE\")] + sys.path; from python.get_interpreter_info import main; main()","count":1,"new":false}],"files":[{"path":"~/.cache/uv/.gitignore","change":"created","count":1,"process":1},{"path":"~/.cache/uv/.lock","change":"created","count":1,"process":1},{"path":"~/.cache/uv/CACHEDIR.TAG","change":"created","count":1,"process":1},{"path":"~/.cache/uv/interpreter-v6/4e2b1352c7344d20/5b436869f653457c.msgpack","change":"created","count":1,"process":1},{"path":"~/.cache/uv/sdists-v11/.git","change":"created","count":1,"process":1},{"path":"~/.cache/uv/sdists-v11/.gitignore","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/.gitignore","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/CACHEDIR.TAG","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.csh","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.fish","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.nu","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.ps1","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.xsh","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate_this.py","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/deactivate.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/pydoc.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python3","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python3.12","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/lib/python3.12/site-packages/project.pth","change":"created","count":1,"process":0},{"path":"~/.ci/python/root/venv/lib64","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/pyvenv.cfg","change":"created","count":1,"process":1}]},{"name":"unittest","phase":"test","command":"python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1\nexit ${failed:-0}","exit_code":0,"timed_out":false,"started":0.83,"seconds":0.136,"output":"..\n----------------------------------------------------------------------\nRan 2 tests in 0.000s\n\nOK","processes":[{"id":0,"parent":null,"command":"bash -c python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1 exit ${failed:-0}","count":1,"new":false},{"id":1,"parent":0,"command":"python -m unittest discover -s ./tests -t ./","count":1,"new":false}],"files":[{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/recorder.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/unittest_hook.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/unittest/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/results/1798590978234301302-18.current","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/results/1798590978234301302-18.jsonl","change":"created","count":1,"process":1},{"path":"__pycache__/parcel.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"tests/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"tests/__pycache__/test_parcel.cpython-312.pyc","change":"created","count":1,"process":1}]}]},{"name":"head","side":"head","commit":"1f9e41e76e3b0c775b863679e139ffdb199598b1","cached":false,"sensors":[{"name":"decoy","armed":true,"reason":""},{"name":"proxy","armed":true,"reason":""},{"name":"fsdiff","armed":true,"reason":""},{"name":"audit","armed":true,"reason":""},{"name":"kernel","armed":true,"reason":""}],"caps":[],"steps":[{"name":"uv venv","phase":"install","command":"{ uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3; } && printf ''%s\\n'' ~/project ~/.ci/python/hooks > $(echo ~/.ci/python/root/venv/lib/*/site-packages)/project.pth","exit_code":0,"timed_out":false,"started":0.598,"seconds":0.219,"output":"","processes":[{"id":0,"parent":null,"command":"bash -c { uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3; } && printf ''%s\\n'' ~/project ~/.ci/python/hooks > $(echo ~/.ci/python/root/venv/lib/*/site-packages)/project.pth","count":1,"new":false},{"id":1,"parent":0,"command":"uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3","count":1,"new":false},{"id":2,"parent":1,"command":"ld-linux-x86-64.so.2","count":1,"new":false},{"id":3,"parent":1,"command":"ld-linux-x86-64.so.2 --version","count":1,"new":false},{"id":4,"parent":1,"command":"python3 -I -B -c import sys; sys.path = [__import__(\"os\").fsdecode(b\"~/.cache/uv/.tmpQEe3Xl\")] + sys.path; from python.get_interpreter_info import main; main()","count":1,"new":false}],"files":[{"path":"~/.cache/uv/.gitignore","change":"created","count":1,"process":1},{"path":"~/.cache/uv/.lock","change":"created","count":1,"process":1},{"path":"~/.cache/uv/CACHEDIR.TAG","change":"created","count":1,"process":1},{"path":"~/.cache/uv/interpreter-v6/4e2b1352c7344d20/5b436869f653457c.msgpack","change":"created","count":1,"process":1},{"path":"~/.cache/uv/sdists-v11/.git","change":"created","count":1,"process":1},{"path":"~/.cache/uv/sdists-v11/.gitignore","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/.gitignore","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/CACHEDIR.TAG","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.csh","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.fish","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.nu","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.ps1","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.xsh","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate_this.py","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/deactivate.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/pydoc.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python3","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python3.12","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/lib/python3.12/site-packages/project.pth","change":"created","count":1,"process":0},{"path":"~/.ci/python/root/venv/lib64","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/pyvenv.cfg","change":"created","count":1,"process":1}]},{"name":"unittest","phase":"test","command":"python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1\nexit ${failed:-0}","exit_code":1,"timed_out":false,"started":0.833,"seconds":0.217,"output":"F.\n======================================================================\nFAIL: test_rounds (tests.test_parcel.Grams.test_rounds)\n----------------------------------------------------------------------\nTraceback (most recent call last):\n  File \"tests/test_parcel.py\", line 11, in test_rounds\n    self.assertEqual(grams(0.0016), 2)\nAssertionError: 1 != 2\n\n----------------------------------------------------------------------\nRan 2 tests in 0.001s\n\nFAILED (failures=1)","processes":[{"id":0,"parent":null,"command":"bash -c python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1 exit ${failed:-0}","count":1,"new":false},{"id":1,"parent":0,"command":"python -m unittest discover -s ./tests -t ./","count":1,"new":false}],"files":[{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/recorder.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/unittest_hook.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/unittest/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/results/1798590978319321872-18.current","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/results/1798590978319321872-18.jsonl","change":"created","count":1,"process":1},{"path":"__pycache__/parcel.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"tests/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"tests/__pycache__/test_parcel.cpython-312.pyc","change":"created","count":1,"process":1}]},{"name":"unittest (rerun)","phase":"test","command":"python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1\nexit ${failed:-0}","exit_code":1,"timed_out":false,"started":1.058,"seconds":0.152,"output":"F.\n======================================================================\nFAIL: test_rounds (tests.test_parcel.Grams.test_rounds)\n----------------------------------------------------------------------\nTraceback (most recent call last):\n  File \"tests/test_parcel.py\", line 11, in test_rounds\n    self.assertEqual(grams(0.0016), 2)\nAssertionError: 1 != 2\n\n----------------------------------------------------------------------\nRan 2 tests in 0.007s\n\nFAILED (failures=1)","processes":[{"id":0,"parent":null,"command":"bash -c python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1 exit ${failed:-0}","count":1,"new":false}],"files":[{"path":"~/.ci/python/root/results/1798590978474855738-21.current","change":"created","count":1,"process":null},{"path":"~/.ci/python/root/results/1798590978474855738-21.jsonl","change":"created","count":1,"process":null}]}]}]}',X'789CED5C6D6FDB3812FE2B3CA1B7EBDC59EF6F968BDCA1BB9BEE15BBC0E116FBE1803A102889B2D5C8A456949C18D9FCF71B52922DB749EBA4B67B6D940F32298D38C399E1F0E18C905B65454A9E31AA4CCDB152D634CC1265AA189E4112D3330DDF719CC0C3CA58893027CAF456A9EA928A5F8A97D06F6E8F159E25BD5ECC96CBAC82BE69B86EEA3A69EC4EEC343526866D61DBB7BCC0C7AEE57871EC07716AA70EBCB32079CEC4C00B82F36AA14CDFDE2A9C50CE4A182721315B03112E9704E4ABCA9A80B4047321B8A2DC8D7BB445C96EF6A54D7992A5E99EC4B84E6052FBD15E919292FC23C4976325C5755E7198E8E51D28B0220597936E155BAFD08AD0150C512CA4EA958CF20AE779AB5F4C85A16E514B8754F58F3A2315FC52A6820EDE915874E29CE012E90BB6247A546779424A5D8B33BD58570B46F592B14A6FDF6F6EA1E6C77E89EED077DFA1A2CC6895A2EFFFCA6733FAFD7B03756C1E1C7EC1D81547FF402F46245EB03DC4D0F32CD2FFA6F3AC226A81E32B3C27FCACE3A315E017428B052B2BE12AE426ABC29809D733C64A9581AA4356C3A314E71CF4CDC16D68026A353473E24F7CCFF75C03FE5CD7F1C60A50168258911ACD73E0204C757B377E3E3E18D78D078E85C831E19C344E28A200A8B4C025A1A0225AE7B92499977809EFEA51467558EC0B39FA7C05EF286D578DE1F2FCDC52E8F25AACC87B451111B282F71A55C7AC164A3585B584A2CDADA28D1D2DB3A2D2411AA1EC7AD553B5ECB4D1A155B06C6D552CBB52C9D0FAF4FC24797353049C46D59F35276B3B2773674EA049CFD1F344CD335ADFA837134FF51C8D33CDEA4DF063549F23957D34A98402BBADF47324741E9250DA4A8B71BC207A5CBF63AD0D555B332DE9219DD57AF23EE21DF58DB8FCD02DE06C29622CE26BFE525CB402570B748EDE8661F3240C473385F19972A641FC2222068FA2D9079E2639D72B5DAB9645405FE1AB0B78E312FD7D33E64B94966CD92E6E6D4EAA10D635298B92C015DA2943AD284B9CD197F23A3A7B9A86A14DC0D9BB809766791BEC84201F8CD5137E9E55D99CB252429B05A673B11BC71048C57EB165B089A1AD393F356CCE40C4438EF8E3AB1FFF75F1D39BDFB4DF5FFD7CD0817B3651579EEE102B326DD78A7DDB7112CBD0DDC8B1BD8917A49E6B3BAE1F6B4B3E1761F2A042C036C92BAEAE4C535AE498631FD0DAF7EC25C7E7707047B88787081F38AEB2158C780A1E5A840F63F34FF189258C393E9F343B11235A9F844DC1CD93F0B9398DDAC26A91C11EB53E26AF849CCABB8B75C2E2E3336901E49139D827600108E9585CC45962CB65F750F1DE51773FFEC6A3F97BCEB12657ACC58F16A7F3477010C8EC66816B2E0FE0029CCD81FC1AAF5BA4B69B28C1A5243334771208B4DC68AE215D30DEE1BB9294356D5301620E5D5E8566554578D54BACB4DD6D56A53D72AA4BD4512300083103808F548E345DDCE248ADA089FEFC13BD452FFE09E8D84597A297624096C9B939A3223F815EDC3637A6AA71F7E4EC85ED199667F966007F1323E8672F346D46D583FCCDE86F98220B35B3CB283234C330F88CCEE8BF7F99D1214D72E834C9F1FCEC28E98847EE02DD8C3737D4255C7AEBAF9BAB78C4E1D2CE57742BD93DCD396F372DA4C759D834C2B058CB134218423B03B9C3508BBB23B4690138880F1B463F224009CBAA04F22F26406737F9E81452740CBF801DA44397848B6D4737FD60E20646E04F2CDBB10DD3362CD59C68715DCA357272C6EF202EE50760DB2EA21DF5C2BA8F497E04E576CCE4023F95451F662A1DF9B327FB44D832B1F7452D22AA0989930D8C51780D70910BF850AC8B6C2A1A5D5D089AECAADBBFFAC50D168930999366EBEBE84351726AA0878CBA1D22D98E0180A8C8091CEFBB3EEEEF7BCD6B3BAA2CD6D3E9CFB059F0E954DE2E416B096FC2745573B1E363D83B854297A0432C952CF6C1C67AF70D084FF38C029D6974FBD31E8CAF172C2787E1EB4B2B34B82763342465C9CAD658A7C660EFD972AC44EBB087223BDC58B182870497F97AEB3772768DC5CD8D9709BC72279C6AC9AE48DB95A82EB9A7D22B6F6F2ABD6D6F5BE94D03E298C4F7881D19B1EFBBD1C4B33D3F20A61DA46912017275834924520443A577A8F41EB1D26B99816DBB7E60C84A6F600D85DEA1D03B147A8742EF50E83D51A1F73F17C4FE6F3E147A8742EF50E81D0ABD43A17728F40E85DEA1D03B147A8742EF930BBDC1E41B29F49A9F4C5EF8A6674C4C91BD302D7FA7D0FB5A9BD1F383FCCDE8EB576F7E9DA25E92168DE454B57E16546654B51ED1D9E1B29CBF9738261198148D96604A549218103B8A719EA31CF3EA6C3AA308BD067DA2F74F1BBB69FDDDB4ED4C192391B745A63916D9D39EF0623C8438C9534D2483CBEAE28F1AE72371ECE223916535BDB331B2608EAFE46338E05D885CEF1499E82FE7C81229D843CDFE9E1CAF2973BCC22E173FA191F0A4BA24FCDC3C1B0AEF43E17D28BC0F85F7675C78B7CDC0B6CC897FF2C2FB0EE3A1F0FED517DEF7AEBC7F0823D148129C7D5570D2742D409156203F1B747C7B4093CF044DFACF024D3E1B80F86464F5C0BEE6F8CEC4757D7BA25AE6A337D4E63391C3F07EDC9E2A393F29F89B9AE1EE9143101EF6E5BEBA6AE3F7113EBB6AFC4FE97FFEF435864C65CF4FC53627AAFFC34FC5867DF75BDE771FCCE22807FE746F081B43D818C2C6B712361E84EB4F0E1B1F7ED6CBE18C1AB11B1826AAA32827D7252E94DE69D1D42C1F1C96E559BCDE01380D769687DDB61D01B2EBDA2D13E1ACE2282A0FA2CD1378995D873D90B594322B84A60C2C2640D1E60DCF3004AC8B492154BF0165F38C576526C318C893901B2DA32B9C6789B2C5729B5B971D8C6CA21ECBE591BCB7DC28B9DEB923D65D420A0203D338EB50614ED2AA394FBFED3DAF78B8FB407C001D36DA6A566C631F1CC1E905C868D8FDC32C5E4730F13ADF8C9FF26D6CDF92775F5D7F84FCEE7FD0D8D096');
CREATE TABLE totals (
	metric VARCHAR NOT NULL, 
	label VARCHAR NOT NULL, 
	value DOUBLE NOT NULL, 
	PRIMARY KEY (metric, label)
);
CREATE TABLE watches (
	channel_id BIGINT NOT NULL, 
	repository VARCHAR NOT NULL, 
	server_id BIGINT NOT NULL, 
	only_trouble BOOLEAN NOT NULL, 
	PRIMARY KEY (channel_id, repository)
);
CREATE TABLE workers (
	id VARCHAR NOT NULL, 
	beats BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX ix_runs_state ON runs (state);
CREATE INDEX runs_by_target ON runs (repository, pull_number);
CREATE INDEX ix_runs_created_at ON runs (created_at);
CREATE INDEX ix_audit_log_run_id ON audit_log (run_id);
CREATE INDEX ix_grants_repository_id ON grants (repository_id);
CREATE INDEX ix_playbook_edits_repository ON playbook_edits (repository);
COMMIT;
