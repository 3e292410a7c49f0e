-- PostgreSQL only. Takes back what other roles hold on the schema and its tables, whether default privileges gave
-- it or a table brought it along. Revoking on a table covers its columns.
DO $$
DECLARE
    own pg_namespace := (SELECT pg_namespace FROM pg_namespace WHERE nspname = current_schema());
    held RECORD;
BEGIN
    FOR held IN
        SELECT DISTINCT object, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS holder
        FROM (
            SELECT format('SCHEMA %I', own.nspname), own.nspowner, own.nspacl
            UNION ALL
            SELECT format('TABLE %I.%I', own.nspname, relname), relowner, relacl || attacl
            FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
            WHERE relnamespace = own.oid
        ) AS objects(object, owner, grants), aclexplode(grants)
        WHERE grantee <> owner AND pg_get_userbyid(grantee) <> current_user
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', held.object, held.holder);
    END LOOP;
END $$;
