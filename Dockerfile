# Untried: this file has not been built. See docs/deployment.md.

# The full image has the compiler that hnswlib-node needs.
FROM node:22-bookworm AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci
COPY . .
RUN npm run build && npm prune --omit=dev

FROM node:22-bookworm-slim
ENV NODE_ENV=production
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN install -d -o node -g node /data
WORKDIR /data
USER node
EXPOSE 4780
ENTRYPOINT ["node", "/app/dist/src/cli/main.js"]
CMD ["--help"]
