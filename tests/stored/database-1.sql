BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE alerts (
	airport VARCHAR(10) NOT NULL, 
	source VARCHAR(10) NOT NULL, 
	time BIGINT NOT NULL, 
	first_id VARCHAR(7) NOT NULL, 
	second_id VARCHAR(7) NOT NULL, 
	kind VARCHAR(16) NOT NULL, 
	alert_id TEXT NOT NULL, 
	level TEXT NOT NULL, 
	probability FLOAT NOT NULL, 
	time_to_conflict_s INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	payload JSON NOT NULL, 
	forecasts JSON NOT NULL, 
	cleared_time BIGINT, 
	reason TEXT, 
	PRIMARY KEY (airport, source, time, first_id, second_id, kind)
);
INSERT INTO "alerts" VALUES('KBTP','live',1700000005,'a00001','a00002','intent','1700000005-a00001-a00002','advisory',1.0,40,'N1 2 miles northwest inbound, N2 on downwind runway 08, 40 seconds','{"schema": 1, "time": 1700000005, "source": "live", "alert_id": "1700000005-a00001-a00002", "state": "raised", "kind": "intent", "level": "advisory", "aircraft": ["a00001", "a00002"], "probability": 1.0, "time_to_conflict_s": 40, "expires": 1700000020, "text": "N1 2 miles northwest inbound, N2 on downwind runway 08, 40 seconds", "closest_approach": {"time": 1700000050, "lat": 40.79743, "lon": -79.96285, "alt_ft": 2297, "horizontal_ft": 66, "vertical_ft": 0}, "reason": null}','[{"schema": 1, "time": 1700000005, "source": "live", "id": "a00001", "forecaster": "linear", "offsets_s": [0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120], "candidates": [{"probability": 1.0, "path": [[40.79105, -79.98815, 2297.0], [40.79245, -79.98252, 2297.0], [40.79385, -79.97689, 2297.0], [40.79525, -79.97126, 2297.0], [40.79665, -79.96562, 2297.0], [40.79804, -79.95999, 2297.0], [40.79944, -79.95436, 2297.0], [40.80084, -79.94873, 2297.0], [40.80224, -79.9431, 2297.0], [40.80364, -79.93746, 2297.0], [40.80504, -79.93183, 2297.0], [40.80643, -79.9262, 2297.0], [40.80783, -79.92057, 2297.0]]}]}, {"schema": 1, "time": 1700000005, "source": "live", "id": "a00002", "forecaster": "linear", "offsets_s": [0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120], "candidates": [{"probability": 1.0, "path": [[40.80381, -79.93754, 2297.0], [40.80241, -79.94317, 2297.0], [40.80101, -79.9488, 2297.0], [40.79961, -79.95443, 2297.0], [40.79822, -79.96007, 2297.0], [40.79682, -79.9657, 2297.0], [40.79542, -79.97133, 2297.0], [40.79402, -79.97696, 2297.0], [40.79262, -79.98259, 2297.0], [40.79122, -79.98822, 2297.0], [40.78982, -79.99385, 2297.0], [40.78842, -79.99948, 2297.0], [40.78702, -80.00511, 2297.0]]}]}]',1700000064,'resolved');
INSERT INTO "alerts" VALUES('KBTP','live',1700000007,'a00001','a00002','airborne','1700000007-a00001-a00002','warning',1.0,38,'N1 2 miles northwest, N2 on downwind runway 08, 40 seconds','{"schema": 1, "time": 1700000007, "source": "live", "alert_id": "1700000007-a00001-a00002", "state": "raised", "kind": "airborne", "level": "caution", "aircraft": ["a00001", "a00002"], "probability": 1.0, "time_to_conflict_s": 38, "expires": 1700000022, "text": "N1 2 miles northwest, N2 on downwind runway 08, 40 seconds", "closest_approach": {"time": 1700000050, "lat": 40.79743, "lon": -79.96285, "alt_ft": 2297, "horizontal_ft": 66, "vertical_ft": 0}, "reason": null}','[{"schema": 1, "time": 1700000007, "source": "live", "id": "a00001", "forecaster": "linear", "offsets_s": [0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120], "candidates": [{"probability": 1.0, "path": [[40.79133, -79.98702, 2297.0], [40.79273, -79.98139, 2297.0], [40.79413, -79.97576, 2297.0], [40.79553, -79.97013, 2297.0], [40.79693, -79.9645, 2297.0], [40.79832, -79.95887, 2297.0], [40.79972, -79.95323, 2297.0], [40.80112, -79.9476, 2297.0], [40.80252, -79.94197, 2297.0], [40.80392, -79.93634, 2297.0], [40.80531, -79.93071, 2297.0], [40.80671, -79.92507, 2297.0], [40.80811, -79.91944, 2297.0]]}]}, {"schema": 1, "time": 1700000007, "source": "live", "id": "a00002", "forecaster": "linear", "offsets_s": [0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120], "candidates": [{"probability": 1.0, "path": [[40.80353, -79.93866, 2297.0], [40.80213, -79.9443, 2297.0], [40.80073, -79.94993, 2297.0], [40.79933, -79.95556, 2297.0], [40.79794, -79.96119, 2297.0], [40.79654, -79.96682, 2297.0], [40.79514, -79.97246, 2297.0], [40.79374, -79.97809, 2297.0], [40.79234, -79.98372, 2297.0], [40.79094, -79.98935, 2297.0], [40.78954, -79.99498, 2297.0], [40.78814, -80.00061, 2297.0], [40.78674, -80.00624, 2297.0]]}]}]',1700000062,'resolved');
CREATE TABLE flights (
	airport VARCHAR(10) NOT NULL, 
	source VARCHAR(10) NOT NULL, 
	time BIGINT NOT NULL, 
	id VARCHAR(7) NOT NULL, 
	last_time BIGINT NOT NULL, 
	nearest_nm FLOAT NOT NULL, 
	takeoffs INTEGER NOT NULL, 
	landings INTEGER NOT NULL, 
	touch_and_goes INTEGER NOT NULL, 
	go_arounds INTEGER NOT NULL, 
	callsign TEXT, 
	lowest_ft INTEGER, 
	runway TEXT, 
	PRIMARY KEY (airport, source, time, id)
);
INSERT INTO "flights" VALUES('KBTP','live',1700000002,'a00001',1700000059,1.3,0,0,0,0,'N1',1049,NULL);
INSERT INTO "flights" VALUES('KBTP','live',1700000002,'a00002',1700000059,1.4,0,0,0,0,'N2',1049,NULL);
CREATE TABLE health (
	airport VARCHAR(10) NOT NULL, 
	source VARCHAR(10) NOT NULL, 
	time BIGINT NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	payload JSON NOT NULL, 
	PRIMARY KEY (airport, source, time, state)
);
INSERT INTO "health" VALUES('KBTP','live',1699920005,'ok','{}');
COMMIT;
